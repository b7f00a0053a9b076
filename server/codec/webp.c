/* Still WebP, through libwebp. */
#include <webp/decode.h>
#include <webp/demux.h>

#include "server/codec/decoder.h"

static Status check(Decoding *decoding, VP8StatusCode code) {
    if (code == VP8_STATUS_OK)
        return STATUS_OK;
    if (code == VP8_STATUS_NOT_ENOUGH_DATA)
        return FAIL_CUT_SHORT(decoding);
    if (code == VP8_STATUS_UNSUPPORTED_FEATURE)
        return FAIL_VARIANT(decoding, "an animation");
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        return FAIL_NO_MEMORY(decoding->pool->problem);
    return FAIL_DAMAGED(decoding, "its data does not decode");
}

static void read_orientation(Decoding *decoding) {
    WebPDemuxer *chunks = WebPDemux(&(WebPData){decoding->file.data, decoding->file.size});
    WebPChunkIterator exif;
    if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &exif)) {
        decoding_read_exif(decoding, bytes_of(exif.chunk.bytes, exif.chunk.size));
        WebPDemuxReleaseChunkIterator(&exif);
    }
    WebPDemuxDelete(chunks);
}

Status decode_webp(Decoding *decoding) {
    const Bytes file = decoding->file;
    WebPDecoderConfig webp;
    WebPInitDecoderConfig(&webp);
    TRY(check(decoding, WebPGetFeatures(file.data, file.size, &webp.input)));
    decoding->picture.has_alpha = webp.input.has_alpha;
    TRY(decoding_allocate(decoding, webp.input.width, webp.input.height, webp.input.has_alpha ? 4 : 3,
                          DEPTH_U8));
    const Image image = decoding->picture.image;
    webp.output.colorspace = webp.input.has_alpha ? MODE_RGBA : MODE_RGB;
    webp.output.is_external_memory = true;
    webp.output.u.RGBA = (WebPRGBABuffer){image.data, image.width * image.channels, image_bytes(image)};
    TRY(check(decoding, WebPDecode(file.data, file.size, &webp)));
    read_orientation(decoding);
    return STATUS_OK;
}
