# shellcheck shell=bash
# Registration, mosaics and anomalies. The ground moves by (-6, -2) a frame.

curl "$S/v1/register" -F a=@frame-0.png -F b=@frame-1.png
expect '.matrix[0][2] | near(-6)'
curl "$S/v1/bands?model=translation" -F image=@frame-0.png -F image=@frame-1.png
expect '.bands[1].shift.x | near(6)'

# A mosaic in one request, and a frame at a time.
curl "$S/v1/mosaic" -F image=@frame-0.png -F image=@frame-4.png -F image=@frame-7.png >mosaic.png
expect_png
curl "$S/v1/sessions/$NAME?kind=mosaic" -T frame-0.png
curl "$S/v1/sessions/$NAME/frames" --data-binary @frame-7.png
expect '.canvas.width | near(362)'
curl "$S/v1/sessions/$NAME/image" >mosaic.png
expect_png
curl -X DELETE "$S/v1/sessions/$NAME"

# The red ball is unlike everything else.
curl "$S/v1/anomalies?top=1" --data-binary @frame-0.png
expect '.anomalies[0].box | .x + .width / 2 | near(80)'
