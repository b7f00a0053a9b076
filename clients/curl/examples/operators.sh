# shellcheck shell=bash
# Chains of image operators.

curl "$S/v1/process?ops=gray,gaussian:5,sobel" --data-binary @frame-0.png >edges.png
expect_png
curl "$S/v1/process?ops=gray,histogram" --data-binary @frame-0.png
expect '.histogram[0] | add == 320 * 240'

curl "$S/v1/operators"
expect 'any(.operators[]; .name == "sobel")'
curl "$S/v1/operators/costs"
expect '.costs | arrays'
