#include "server/track/framing.h"

Framing framing_of(const Picture *frame) {
    const Matrix map = picture_corners_to_sent(frame);
    const Image sent = picture_sent(frame);
    return (Framing){sent.width, sent.height, map.m[0], map.m[4], map.m[2], map.m[5]};
}

void framing_to_tracked(const Framing *framing, double box[4]) {
    box[0] = (box[0] - framing->x) / framing->scale_x;
    box[1] = (box[1] - framing->y) / framing->scale_y;
    box[2] /= framing->scale_x;
    box[3] /= framing->scale_y;
}

Box framing_sent_box(const Framing *framing, Box box) {
    return (Box){(float)(box.x * framing->scale_x + framing->x),
                 (float)(box.y * framing->scale_y + framing->y), (float)(box.width * framing->scale_x),
                 (float)(box.height * framing->scale_y)};
}

/* Unequal scales take the axes to two diameters u and v that are not square. The new axes are the mixtures of
 * those that are. */
static Ellipse stretch_axes(Ellipse ellipse, double scale_x, double scale_y) {
    const double cosine = cos(ellipse.angle * M_PI / 180), sine = sin(ellipse.angle * M_PI / 180);
    const Position u = {scale_x * ellipse.width * cosine, scale_y * ellipse.width * sine};
    const Position v = {-scale_x * ellipse.height * sine, scale_y * ellipse.height * cosine};
    const double shared = u.x * v.x + u.y * v.y, excess = u.x * u.x + u.y * u.y - v.x * v.x - v.y * v.y;
    const double turn = shared == 0 ? 0 : atan(2 * shared / excess) / 2, kept = cos(turn), taken = sin(turn);
    const Position across = {kept * u.x + taken * v.x, kept * u.y + taken * v.y};
    ellipse.width = (float)hypot(across.x, across.y);
    ellipse.height = (float)hypot(kept * v.x - taken * u.x, kept * v.y - taken * u.y);
    ellipse.angle = (float)fmod(atan2(across.y, across.x) * 180 / M_PI + 180, 180);
    return ellipse;
}

Ellipse framing_sent_ellipse(const Framing *framing, Ellipse ellipse) {
    const Box box = framing_sent_box(framing, (Box){ellipse.cx, ellipse.cy, ellipse.width, ellipse.height});
    if (framing->scale_x == framing->scale_y)
        return (Ellipse){box.x, box.y, box.width, box.height, ellipse.angle};
    return stretch_axes((Ellipse){box.x, box.y, ellipse.width, ellipse.height, ellipse.angle},
                        framing->scale_x, framing->scale_y);
}
