#!/bin/sh
# Train again those networks of checkpoints/expert that can be, and replace their files.
# docs/training.md says which cannot, and why. Run it from the project's root, and again after an
# interruption. Name stages to run only those. Any whose config says "cuda" needs a GPU.
set -eu

stages="base-trains rounds-trains matches-trains general-trains base-general general-mixes
    base-chicken-foot expert-chicken-foot base-fives expert-fives expert-caribbean
    expert-block expert-line expert-crosses"

for name in ${*:-$stages}; do
    out="runs/$name"
    if [ -e "$out/finished" ]; then
        continue
    elif [ -e "$out/checkpoint.safetensors" ]; then
        domino-env train --resume --out "$out"
    else
        domino-env train "training/expert/$name.toml" --out "$out"
    fi
    if [ -e "checkpoints/expert/$name.safetensors" ]; then
        cp "$out/bot.safetensors" "checkpoints/expert/$name.safetensors"
    fi
    touch "$out/finished"
done
