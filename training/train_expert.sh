#!/bin/sh
# The recipe for the networks in checkpoints/v2. Run it from the project's root.
# After an interruption, run it again. With the argument v1 it trains the first release's networks
# instead, and leaves them in runs/: the shipped ones are expert-v1, which never changes.
set -eu

if [ "${1:-}" = v1 ]; then
    stages="base base-mixes expert expert-draw expert-draw-2 expert-cross expert-cross-4
        base-all-fives expert-all-fives expert-block-partnership"
else
    stages="base-trains expert-trains general-trains general-mixes expert-caribbean expert-fives
        base-partnership expert-partnership base-cross-2 expert-cross-2 expert-all-fives-2"
fi

for name in $stages; do
    out="runs/$name"
    if [ -e "$out/finished" ]; then
        continue
    elif [ -e "$out/checkpoint.safetensors" ]; then
        domino-env train --resume --out "$out"
    else
        domino-env train "$name" --out "$out"
    fi
    if [ -e "checkpoints/v2/$name.safetensors" ]; then
        cp "$out/bot.safetensors" "checkpoints/v2/$name.safetensors"
    fi
    touch "$out/finished"
done
