// node run_onnx.mjs MODEL...: run onnxruntime-web on MODEL.observations and MODEL.masks, which are
// files of raw numbers, and write MODEL.logits.
import { readFileSync, writeFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

const bytesOf = (path) => new Uint8Array(readFileSync(path));

ort.env.wasm.numThreads = 1;
for (const model of process.argv.slice(2)) {
  const { inputs } = JSON.parse(readFileSync(`${model}.json`, "utf8"));
  const [size, actions] = [inputs.observation.shape[1], inputs.mask.shape[1]];
  const observations = new Float32Array(bytesOf(`${model}.observations`).buffer);
  const masks = new Int8Array(bytesOf(`${model}.masks`).buffer);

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
  writeFileSync(`${model}.logits`, logits);
}
