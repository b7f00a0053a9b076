/* The first frame of a GIF, through giflib. What it leaves bare or marks as transparent has no alpha. */
#include <gif_lib.h>

#include "server/codec/decoder.h"

enum { RGBA = 4 };

typedef struct {
    Decoding *decoding;
    GifFileType *gif;
    Bytes unread;
    GraphicsControlBlock control;
} Reader;

static int read_bytes(GifFileType *gif, GifByteType *target, int wanted) {
    Reader *reader = gif->UserData;
    if ((size_t)wanted > reader->unread.size)
        return 0;
    memcpy(target, reader->unread.data, (size_t)wanted);
    reader->unread = bytes_after(reader->unread, (size_t)wanted);
    return wanted;
}

static Status report(Decoding *decoding, int error) {
    if (error == D_GIF_ERR_READ_FAILED || error == D_GIF_ERR_NO_SCRN_DSCR)
        return FAIL_CUT_SHORT(decoding);
    return FAIL_DAMAGED(decoding, GifErrorString(error) ? GifErrorString(error) : "its data does not decode");
}

static Status check(const Reader *reader, int result) {
    return result == GIF_OK ? STATUS_OK : report(reader->decoding, reader->gif->Error);
}

static Status read_extension(Reader *reader) {
    int code;
    GifByteType *block; /* its length, then its bytes */
    TRY(check(reader, DGifGetExtension(reader->gif, &code, &block)));
    if (block && code == GRAPHICS_EXT_FUNC_CODE)
        DGifExtensionToGCB(block[0], block + 1, &reader->control);
    while (block)
        TRY(check(reader, DGifGetExtensionNext(reader->gif, &block)));
    return STATUS_OK;
}

static Status find_first_frame(Reader *reader) {
    for (GifRecordType record;;) {
        TRY(check(reader, DGifGetRecordType(reader->gif, &record)));
        if (record == IMAGE_DESC_RECORD_TYPE)
            return check(reader, DGifGetImageDesc(reader->gif));
        if (record != EXTENSION_RECORD_TYPE)
            return FAIL_DAMAGED(reader->decoding, "it has no frame");
        TRY(read_extension(reader));
    }
}

static Status read_row(const Reader *reader, const ColorMapObject *palette, GifPixelType *indices, int y) {
    const GifImageDesc *frame = &reader->gif->Image;
    const Image canvas = reader->decoding->picture.image;
    TRY(check(reader, DGifGetLine(reader->gif, indices, frame->Width)));
    uint8_t *pixel = (uint8_t *)canvas.data + ((size_t)(frame->Top + y) * canvas.width + frame->Left) * RGBA;
    for (int x = 0; x < frame->Width; x++, pixel += RGBA) {
        if (indices[x] == reader->control.TransparentColor)
            continue;
        if (indices[x] >= palette->ColorCount)
            return FAIL_DAMAGED(reader->decoding, "it uses a colour that its palette lacks");
        const GifColorType colour = palette->Colors[indices[x]];
        memcpy(pixel, (uint8_t[]){colour.Red, colour.Green, colour.Blue, UINT8_MAX}, RGBA);
    }
    return STATUS_OK;
}

static Status read_rows(const Reader *reader, const ColorMapObject *palette) {
    typedef struct {
        int first, step;
    } Pass;
    static const Pass plain[] = {{0, 1}, {0}}, interlaced[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0}};
    const GifImageDesc *frame = &reader->gif->Image;
    GifPixelType *indices;
    TRY(POOL_ALLOC(reader->decoding->pool, indices, frame->Width));
    for (const Pass *pass = frame->Interlace ? interlaced : plain; pass->step; pass++)
        for (int y = pass->first; y < frame->Height; y += pass->step)
            TRY(read_row(reader, palette, indices, y));
    pool_release(reader->decoding->pool, indices);
    return STATUS_OK;
}

static Status read_gif(Reader *reader) {
    Decoding *decoding = reader->decoding;
    TRY(find_first_frame(reader));
    const GifFileType *gif = reader->gif;
    const GifImageDesc *frame = &gif->Image;
    const ColorMapObject *palette = frame->ColorMap ? frame->ColorMap : gif->SColorMap;
    if (!palette || frame->Width < 1 || frame->Height < 1)
        return FAIL_DAMAGED(decoding, "its first frame has no palette or no pixels");
    /* Browsers, too, widen a screen that is too small for the first frame. */
    decoding->picture.has_alpha = true;
    TRY(decoding_allocate(decoding, max_i(gif->SWidth, frame->Left + frame->Width),
                          max_i(gif->SHeight, frame->Top + frame->Height), RGBA, DEPTH_U8));
    memset(decoding->picture.image.data, 0, image_bytes(decoding->picture.image));
    return read_rows(reader, palette);
}

Status decode_gif(Decoding *decoding) {
    Reader reader = {decoding, .unread = decoding->file, .control.TransparentColor = NO_TRANSPARENT_COLOR};
    int error = D_GIF_ERR_READ_FAILED;
    reader.gif = DGifOpen(&reader, read_bytes, &error);
    if (!reader.gif)
        return report(decoding, error);
    const Status status = read_gif(&reader);
    DGifCloseFile(reader.gif, &error);
    return status;
}
