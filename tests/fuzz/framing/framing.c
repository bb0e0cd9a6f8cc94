/* Input: the sizes of chunks, one byte each, a tab, and the body of a list or a watch. */
#include "fuzz.h"
#include "kube/frame.h"

static kf_err *note_object(void *transcript, kf_span object)
{
    REQUIRE(succeeds(kf_json_check(object, NULL)));
    kf_buf_add(transcript, object);
    kf_buf_add_byte(transcript, '\n');
    return NULL;
}

/* Writes down the objects, and then any error. No `sizes` means one chunk. */
static bool frame(kf_buf *transcript, bool is_list, kf_span body, kf_span sizes)
{
    KF_AUTO(kf_framer_clear) kf_framer framer = { .each = note_object, .context = transcript };
    KF_AUTO(kf_err_free) kf_err *err = NULL;
    for (size_t at = 0, turn = 0; at < body.len && err == NULL; turn++) {
        size_t size = sizes.len ? 1 + (uint8_t)sizes.data[turn % sizes.len] % 48U : body.len;
        kf_span chunk = kf_span_slice(body, at, KF_MIN(at + size, body.len));
        err = is_list ? kf_frame_list(&framer, chunk) : kf_frame_lines(&framer, chunk);
        at += chunk.len;
    }
    kf_span metadata = { 0 };
    if (err == NULL) {
        err = is_list ? kf_frame_list_end(&framer, &metadata) : kf_frame_lines_end(&framer);
    }
    REQUIRE(err == NULL || kf_err_kind(err) == KF_INVALID);
    kf_buf_add_str(transcript, kf_err_text(err));
    return err == NULL;
}

/* Deeper containers are emptied on purpose. */
static bool is_shallow(kf_span body)
{
    size_t openers = 0;
    for (size_t i = 0; i < body.len; i++) {
        openers += body.data[i] == '[' || body.data[i] == '{';
    }
    return openers < KF_JSON_MAX_DEPTH - 1;
}

/* A list that is taken as whole has the items that the scanner finds, since whatever is missing
 * from it counts as deleted. No list that was cut short is taken as whole. */
static void check_whole_list(kf_span body, kf_span transcript, size_t cut)
{
    kf_span list = { 0 };
    if (!is_shallow(body) || !succeeds(kf_json_check(body, &list))) {
        return;
    }
    KF_AUTO(kf_buf_clear) kf_buf expected = { 0 };
    kf_span name = { 0 };
    kf_span value = { 0 };
    for (kf_json_cursor members = kf_json_enter(list); kf_json_next(&members, &name, &value);) {
        kf_span item = { 0 };
        kf_json_cursor items = kf_json_enter(value);
        while (kf_span_is(name, "\"items\"") && !items.is_object &&
               kf_json_next(&items, NULL, &item)) {
            succeeds(note_object(&expected, item));
        }
    }
    REQUIRE(kf_span_equal(transcript, kf_buf_span(&expected)));
    REQUIRE(!frame(&expected, true, kf_span_slice(list, 0, cut % list.len), KF_SPAN("")));
}

static void check_input(kf_span input)
{
    kf_span sizes = take_field(&input);
    for (int is_list = 0; is_list <= 1; is_list++) {
        KF_AUTO(kf_buf_clear) kf_buf at_once = { 0 };
        KF_AUTO(kf_buf_clear) kf_buf in_chunks = { 0 };
        bool whole = frame(&at_once, is_list, input, KF_SPAN(""));
        REQUIRE(whole == frame(&in_chunks, is_list, input, sizes.len ? sizes : KF_SPAN("0")));
        REQUIRE(kf_span_equal(kf_buf_span(&at_once), kf_buf_span(&in_chunks)));
        if (whole && is_list) {
            check_whole_list(input, kf_buf_span(&at_once), (size_t)take_number(&sizes));
        }
    }
}

FUZZ(check_input)
