/* WebP, through libwebp. Of an animation, the first frame. */
#include <webp/decode.h>
#include <webp/demux.h>

#include "server/codec/decoder.h"

static Status check(Decoding *decoding, VP8StatusCode code) {
    if (code == VP8_STATUS_OK)
        return STATUS_OK;
    if (code == VP8_STATUS_NOT_ENOUGH_DATA)
        return FAIL_CUT_SHORT(decoding);
    if (code == VP8_STATUS_UNSUPPORTED_FEATURE)
        return FAIL_VARIANT(decoding, "it uses a feature that libwebp lacks");
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return FAIL_NO_MEMORY(decoding->pool->problem);
    return FAIL_DAMAGED(decoding, "its data does not decode");
}

static void read_orientation(Decoding *decoding, const WebPDemuxer *chunks) {
    WebPChunkIterator exif;
    if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &exif)) {
        decoding_read_exif(decoding, bytes_of(exif.chunk.bytes, exif.chunk.size));
        WebPDemuxReleaseChunkIterator(&exif);
    }
}

/* Decodes a still image into the picture, from the pixel `first` on. */
static Status read_pixels(Decoding *decoding, WebPData data, size_t first) {
    const Image image = decoding->picture.image;
    const size_t skipped = first * (size_t)image.channels;
    WebPDecoderConfig webp;
    WebPInitDecoderConfig(&webp);
    webp.output.colorspace = decoding->picture.has_alpha ? MODE_RGBA : MODE_RGB;
    webp.output.is_external_memory = true;
    webp.output.u.RGBA = (WebPRGBABuffer){(uint8_t *)image.data + skipped, image.width * image.channels,
                                          image_bytes(image) - skipped};
    return check(decoding, WebPDecode(data.bytes, data.size, &webp));
}

/* The frame may cover only part of the canvas. The demuxer has checked that it lies inside. */
static Status read_first_frame(Decoding *decoding, const WebPDemuxer *chunks) {
    const Image canvas = decoding->picture.image;
    WebPIterator frame;
    if (!chunks || !WebPDemuxGetFrame(chunks, 1, &frame))
        return FAIL_DAMAGED(decoding, "its frames are incomplete");
    memset(canvas.data, 0, image_bytes(canvas));
    const Status status =
        read_pixels(decoding, frame.fragment, (size_t)frame.y_offset * canvas.width + frame.x_offset);
    WebPDemuxReleaseIterator(&frame);
    return status;
}

/* libwebp holds a lossless image whole as ARGB, and a lossy one's alpha too, beside its plane. */
static size_t working_bytes(const WebPBitstreamFeatures *features) {
    enum { LOSSY = 1, BYTES_A_PIXEL = 5 };
    const bool by_rows = features->format == LOSSY && !features->has_alpha;
    return by_rows ? 0 : (size_t)features->width * (size_t)features->height * BYTES_A_PIXEL;
}

Status decode_webp(Decoding *decoding) {
    const WebPData file = {decoding->file.data, decoding->file.size};
    WebPBitstreamFeatures features;
    TRY(check(decoding, WebPGetFeatures(file.bytes, file.size, &features)));
    decoding->picture.has_alpha = features.has_alpha;
    TRY(decoding_allocate(decoding, features.width, features.height, features.has_alpha ? 4 : 3, DEPTH_U8));
    const void *reserved;
    TRY(pool_reserve(decoding->pool, working_bytes(&features), &reserved));
    WebPDemuxer *chunks = WebPDemux(&file);
    const Status status =
        features.has_animation ? read_first_frame(decoding, chunks) : read_pixels(decoding, file, 0);
    read_orientation(decoding, chunks);
    WebPDemuxDelete(chunks);
    pool_release(decoding->pool, reserved);
    return status;
}
