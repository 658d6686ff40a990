/* The page's HTTP requests, which may arrive in any pieces. */
#include "fuzz.h"

#include "front/http/request.h"

static bool lies_within(Str part, Str whole) {
    return !part.ptr || (part.ptr >= whole.ptr && part.ptr + part.len <= whole.ptr + whole.len);
}

static void fuzz(Call *call, Str input) {
    (void)call;
    HttpRequest request, ignored;
    if (http_parse_head(input, &request) != HTTP_OK)
        return;
    Str head = { input.ptr, request.head_size };
    EXPECT(head.len <= input.len && request.body_size <= HTTP_MAX_BODY_BYTES);
    EXPECT(lies_within(request.path, head) && lies_within(request.host, head) && lies_within(request.origin, head));
    EXPECT(http_parse_head(head, &ignored) == HTTP_OK);
    while (head.len--)
        EXPECT(http_parse_head(head, &ignored) == HTTP_INCOMPLETE);
}
