#!/bin/sh
# The recipe for the shipped bots: the general network, and then its specialists.
# Run it from the project's root. After an interruption, run it again.
set -eu

for name in expert expert-draw expert-draw-2 expert-cross expert-cross-4 expert-all-fives \
    expert-block-partnership; do
    out="runs/$name"
    if [ -e "$out/finished" ]; then
        continue
    elif [ -e "$out/checkpoint.safetensors" ]; then
        domino-env train --resume --out "$out"
    else
        domino-env train "$name" --out "$out"
    fi
    cp "$out/bot.safetensors" "checkpoints/$name.safetensors"
    touch "$out/finished"
done
