#!/bin/sh
# The recipe for the shipped bots. The stages named base are not shipped: the others start from them.
# Run it from the project's root. After an interruption, run it again.
set -eu

for name in base base-mixes expert expert-draw expert-draw-2 expert-cross expert-cross-4 \
    base-all-fives expert-all-fives expert-block-partnership; do
    out="runs/$name"
    if [ -e "$out/finished" ]; then
        continue
    elif [ -e "$out/checkpoint.safetensors" ]; then
        domino-env train --resume --out "$out"
    else
        domino-env train "$name" --out "$out"
    fi
    case "$name" in
    expert*) cp "$out/bot.safetensors" "checkpoints/$name.safetensors" ;;
    esac
    touch "$out/finished"
done
