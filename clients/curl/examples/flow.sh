# shellcheck shell=bash
# Optical flow. The ground moves by (-6, -2) a frame.

curl "$S/v1/flow?step=100" -F a=@frame-0.png -F b=@frame-1.png
expect '.u[-1] | near(-6)'
curl "$S/v1/flow?format=color" -F a=@frame-0.png -F b=@frame-1.png >flow.png
expect_png

# For a video, a session sends each frame once.
curl "$S/v1/sessions/$NAME?kind=flow&preset=fast" -T frame-0.png
curl "$S/v1/sessions/$NAME/frames?format=summary" --data-binary @frame-1.png
expect '.camera.u | near(-6)'
curl -X DELETE "$S/v1/sessions/$NAME"
