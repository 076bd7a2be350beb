#!/bin/sh
# Stretches an image, then adds some local contrast.
#
#     samples/gegl/command.sh samples/hazy-lake.png lake.png

exec gegl "$1" -o "$2" -- \
    sparsehist:stretch percentiles-low=1 percentiles-high=99 \
    sparsehist:clahe clip=3 amount=0.5
