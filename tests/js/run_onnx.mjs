// node run_onnx.mjs MODEL OBSERVATIONS MASKS LOGITS: run onnxruntime-web on files of raw numbers.
import { readFileSync, writeFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

const [model, observationFile, maskFile, logitFile] = process.argv.slice(2);
const bytesOf = (path) => new Uint8Array(readFileSync(path));
const { inputs } = JSON.parse(readFileSync(`${model}.json`, "utf8"));
const [size, actions] = [inputs.observation.shape[1], inputs.mask.shape[1]];
const observations = new Float32Array(bytesOf(observationFile).buffer);
const masks = new Int8Array(bytesOf(maskFile).buffer);

ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(bytesOf(model));
const logits = new Float32Array(masks.length);
const rows = masks.length / actions;
for (let row = 0; row < rows; row += 100) {
  const batch = Math.min(100, rows - row);
  const part = (all, width) => [all.slice(row * width, (row + batch) * width), [batch, width]];
  const outputs = await session.run({
    observation: new ort.Tensor("float32", ...part(observations, size)),
    mask: new ort.Tensor("int8", ...part(masks, actions)),
  });
  logits.set(outputs.logits.data, row * actions);
}
writeFileSync(logitFile, logits);
