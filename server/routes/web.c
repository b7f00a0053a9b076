/* The web page. It needs no key, since it holds no data; the requests that it makes do. */
#include "server/routes/web.h"

#include <glib.h>
#include <microhttpd.h>

#include "generated/api.h"
#include "server/http/reply.h"

/* Nothing inline, nothing from elsewhere, and no way to turn a string into markup. */
static const char POLICY[] = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                             "img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
                             "frame-ancestors 'none'; require-trusted-types-for 'script'";

static Status reply_file(Request *request, const char *name) {
    const WebFile *file = WEB_FILES;
    while (file->name && !g_str_equal(file->name, name))
        file++;
    if (!file->name)
        return REFUSE(request, STATUS_NOT_FOUND, "no_file", "The web page has no file %s.", name);
    reply_header(request, "Content-Security-Policy", POLICY);
    reply_header(request, "Cache-Control", "no-cache");
    return reply_bytes(request, MHD_HTTP_OK, file->content_type, bytes_of_text(file->text));
}

Status route_get_page(Request *request) {
    return reply_file(request, "index.html");
}

Status route_get_page_file(Request *request) {
    return reply_file(request, request_path(request, "file"));
}
