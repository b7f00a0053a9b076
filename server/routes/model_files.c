/* Exporting and importing a model. */
#include <microhttpd.h>

#include "generated/api.h"
#include "server/faces/archive.h"
#include "server/faces/capacity.h"
#include "server/faces/detector.h"
#include "server/faces/task.h"
#include "server/faces/wire.h"
#include "server/http/reply.h"

enum { PAGE_IMAGES = 256 };

/* Copies the files into the request's pool, which limits how much an export may hold. */
static Status copy_page(Request *request, Request *part, const char *model, ImageList page,
                        GArray *contents) {
    TRY(gallery_read_files(part, model, page));
    for (GalleryImage *image = page.images; image < page.images + page.count; image++) {
        if (!image->file.data) /* deleted meanwhile */
            continue;
        uint8_t *copy;
        if (POOL_ALLOC(&request->pool, copy, image->file.size) != STATUS_OK)
            return (part->problem = request->problem).status;
        image->file.data = memcpy(copy, image->file.data, image->file.size);
        g_array_append_val(contents, *image);
    }
    return STATUS_OK;
}

static Status add_bare_subjects(Request *request, const char *model, ImageList images, GArray *contents) {
    const char **subjects;
    TRY(gallery_list_subjects(request, model, NULL, INT_MAX, &subjects));
    g_autoptr(GHashTable) pictured = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < images.count; i++)
        g_hash_table_add(pictured, (void *)images.images[i].subject);
    for (; *subjects; subjects++)
        if (!g_hash_table_contains(pictured, *subjects))
            g_array_append_val(contents, ((GalleryImage){*subjects}));
    return STATUS_OK;
}

Status route_export_model(Request *request) {
    Gallery gallery;
    ImageList images;
    TRY(gallery_read_since(request, request_path(request, "model"), 0, &gallery, &images));
    g_autoptr(GArray) contents = g_array_new(false, false, sizeof(GalleryImage));
    TRY(add_bare_subjects(request, gallery.name, images, contents));
    for (int first = 0; first < images.count; first += PAGE_IMAGES) {
        const ImageList page = {images.images + first, MIN(PAGE_IMAGES, images.count - first)};
        Request *part = subrequest_new(request);
        TRY(subrequest_end(request, part, copy_page(request, part, gallery.name, page, contents)));
    }
    const Archive archive = {gallery.settings, {(GalleryImage *)contents->data, (int)contents->len}};
    Bytes file;
    TRY(archive_write(&request->pool, &archive, &file));
    reply_header(request, "Cache-Control", "no-store");
    /* A model's name has only letters, digits, dots, dashes and underscores. */
    reply_header(request, "Content-Disposition",
                 request_printf(request, "attachment; filename=\"%s.sightd\"", gallery.name));
    return reply_bytes(request, MHD_HTTP_OK, "application/octet-stream", file);
}

static int count_files(ImageList contents) {
    int count = 0;
    for (int i = 0; i < contents.count; i++)
        count += contents.images[i].id != NULL;
    return count;
}

Status route_import_model(Request *request) {
    const char *name = request_path(request, "model");
    Bytes file;
    Archive archive;
    TRY(upload_only(request, &file));
    TRY(archive_read(&request->pool, file, &archive));
    if (count_files(archive.contents) > capacity_most_images(request->device, &archive.settings.face))
        return capacity_refuse(request->device, &archive.settings.face, &request->problem);
    detector_record(&archive.settings);
    TRY(gallery_create(request, name, &archive.settings, archive.contents));
    return wire_reply_model(request, MHD_HTTP_CREATED, name);
}
