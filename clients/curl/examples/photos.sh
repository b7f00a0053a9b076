# shellcheck shell=bash
# Finding faces, which needs the detector's weights. PHOTO is a photo of one person.

curl "$S/v1/faces/detect" --data-binary "@$PHOTO"
expect '.faces | length == 1'
