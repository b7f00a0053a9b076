# shellcheck shell=bash
# Follow the ball, which moves by (9, 4) a frame.

T=$S/v1/sessions/$NAME
curl "$T?kind=track&box=56,76,48,48" -T frame-0.png
expect '.frame == 0'
curl "$T/frames" --data-binary @frame-1.png
expect '.targets[0].window.x | near(65)'

# A numbered frame is safe to send again. This one adds a second target.
curl "$T/frames?frame=2&box=200,40,50,50" --data-binary @frame-2.png
expect '.targets | length == 2'
curl -X DELETE "$T/targets/1"
curl "$T/frames?frame=3&output=back-projection" --data-binary @frame-3.png >likelihood.png
expect_png

curl "$T"
expect '.frame == 3 and (.targets | length == 1)'
curl "$S/v1/sessions"
expect '.sessions | arrays'
curl -X DELETE "$T"
