/* A picture in device memory that grows as frames are drawn on it. Coordinates are the first frame's. */
#pragma once

#include "gpu/kernels/mosaic/planes.h"
#include "models/register/pyramid.h"

enum { CANVAS_MOST_SIDE = 32768, CANVAS_MOST_BYTES = 1 << 30 };

/* Starts as zeros, apart from `style` and the channels and depth of `planes.bands`. */
typedef struct {
    struct CanvasStyle {
        bool feather, gain;
        size_t most_pixels;
    } style;
    CanvasPlanes planes;
    Rect used; /* the box around all frames */
    GpuBuffer memory;
} Canvas;

typedef struct {
    Raster raster;
    GreyPyramid pyramid;
} Frame;

/* The pixels that a frame covers. Refuses one that would take the canvas past its limits. */
Status canvas_box_of(const Canvas *canvas, const Frame *frame, const Matrix *matrix, Rect *box,
                     Problem *problem);

/* Makes room for a box from canvas_box_of. If that takes new memory it waits, and returns the stream's
 * status. */
Status canvas_reserve(GpuStream *stream, Canvas *canvas, Rect box);

/* Device memory for one drawing, taken beforehand so that the drawing cannot fail halfway. */
typedef struct {
    Levelling *levelling;
    float *overlap; /* gets the share of the frame that was on the canvas already */
} DrawingMemory;

/* `box` has been reserved. */
void canvas_draw(GpuStream *stream, const Canvas *canvas, const Frame *frame, const Matrix *matrix, Rect box,
                 DrawingMemory memory);

/* A part of the grey plane, in scratch memory. */
typedef struct {
    GreyPyramid pyramid;
    Matrix from_canvas;
} CanvasWindow;

/* The window on what has been drawn within `bounds`. Returns false if that is next to nothing. */
bool canvas_window(GpuStream *stream, const Canvas *canvas, Bounds bounds, CanvasWindow *window);

/* Fills `target`, in device memory and of the size of `used`. */
void canvas_export(GpuStream *stream, const Canvas *canvas, Raster target);

/* Empties the canvas and frees its memory. */
void canvas_clear(Canvas *canvas);
