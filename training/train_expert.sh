#!/bin/sh
# The recipe for the networks in checkpoints/expert. Run it from the project's root.
# After an interruption, run it again. With the argument v1 it trains the networks of expert-v1
# instead, and leaves them in runs/, because the shipped ones never change.
set -eu

if [ "${1:-}" = v1 ]; then
    stages="base base-mixes expert expert-draw expert-draw-2 expert-cross expert-cross-4
        base-all-fives expert-all-fives expert-block-partnership"
else
    stages="base-trains rounds-trains matches-trains general-trains
        base-general general-mixes base-chicken-foot expert-chicken-foot base-fives expert-fives
        base-partnership expert-partnership expert-caribbean base-cross-2 expert-cross-2
        expert-all-fives-2"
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
    if [ -e "checkpoints/expert/$name.safetensors" ]; then
        cp "$out/bot.safetensors" "checkpoints/expert/$name.safetensors"
    fi
    touch "$out/finished"
done
