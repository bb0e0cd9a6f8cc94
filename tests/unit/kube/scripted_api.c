#include "scripted_api.h"

#include "json_check.h"
#include "scratch_folder.h"

#include <stdio.h>
#include <stdlib.h>

const kf_resource widgets = { "example.test/v1", "Widget", "widgets", true };

static kf_kube_config *config_for(const scripted_server *server)
{
    KF_AUTO(scratch_folder_clear) scratch_folder folder = scratch_folder_new();
    const char *path =
        scratch_write(&folder, "config",
                      "current-context: test\n"
                      "contexts: [{name: test, context: {cluster: test, user: test}}]\n"
                      "clusters: [{name: test, cluster: {server: \"%s\"}}]\n"
                      "users: [{name: test, user: {}}]\n",
                      scripted_server_url(server));
    kf_kube_config *config = NULL;
    assert_ok(kf_kube_config_load(&(kf_kube_config_options){ .kubeconfig = path }, &config));
    return config;
}

scripted_api api_open(scripted_handler *handler, void *context)
{
    scripted_api api = {
        .server =
            scripted_server_new(&(scripted_options){ .handler = handler, .context = context }),
        .clock = fake_clock_new(),
    };
    api.kube = (kf_kube){ config_for(api.server), kf_http_new(), fake_clock_get(api.clock) };
    return api;
}

void api_close(scripted_api *api)
{
    kf_http_free(&api->kube.http);
    kf_kube_config_free(&api->kube.config);
    scripted_server_free(&api->server);
    fake_clock_free(&api->clock);
}

void api_reply(scripted_api *api, int status, const char *body)
{
    scripted_server_queue(api->server, (scripted_reply){ .status = status, .body = quoted(body) });
}

void api_stream(scripted_api *api, const char *body, scripted_ending ending)
{
    const char *chunks[] = { body[0] != '\0' ? quoted(body) : NULL, NULL };
    scripted_server_queue(api->server,
                          (scripted_reply){ .status = 200, .chunks = chunks, .ending = ending });
}

const char *status_body(const char *reason, const char *details)
{
    return quoted_format("{'kind':'Status','metadata':{},'reason':'%s','details':{%s}}", reason,
                         details);
}

void assert_request(scripted_api *api, size_t index, const char *line)
{
    const scripted_request *request = scripted_server_request(api->server, index);
    KF_AUTO(kf_str_free) char *got = kf_format("%s %s", request->method, request->target);
    assert_string_equal(got, line);
}

kf_json *request_json(scripted_api *api, size_t index)
{
    kf_json *body = NULL;
    assert_ok(
        kf_json_parse(kf_buf_span(&scripted_server_request(api->server, index)->body), &body));
    return body;
}

const char *request_header(scripted_api *api, size_t index, const char *name)
{
    return scripted_header(scripted_server_request(api->server, index), name);
}

void assert_json(const kf_json *got, const char *want)
{
    KF_AUTO(kf_json_free) kf_json *wanted = json_of(want);
    if (!kf_json_equal(got, wanted)) {
        KF_AUTO(kf_buf_clear) kf_buf text = { 0 };
        kf_json_print(&text, got);
        fail_msg("got %s; want %s", kf_buf_str(&text), want);
    }
}
