// What the service says of itself, and the page's files.
#include <fmt/core.h>

#include "checker/operations/report_formats.h"
#include "checker/support/text.h"
#include "server/api/access.h"
#include "server/api/routes.h"
#include "server/api/tokens.h"
#include "web/assets.h"

namespace memreuse::api {
namespace {

constexpr std::string_view kOpenApi[] = {
#include "texts/openapi.inc"
};

constexpr char kPagePolicy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; worker-src 'self' blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'";

void WriteCaller(const store::Credentials& credentials, JsonWriter& json) {
  json.Field("access", credentials.tokens_exist ? "tokens" : "open").Key("token");
  if (!credentials.token) return void(json.Null());
  json.BeginObject().Field("name", credentials.token->name);
  json.Field("project", credentials.token->project);
  json.Field("scope", ScopeName(credentials.token->scope)).EndObject();
}

void WriteFormats(JsonWriter& json) {
  constexpr std::array kUses = {"check", "export", "page"};
  json.Key("input_formats").BeginArray();
  for (const Format& format : Formats()) {
    json.BeginObject().Field("name", format.name).Field("summary", format.summary).EndObject();
  }
  json.EndArray().Key("reports").BeginArray();
  for (const ReportFormat& format : ReportFormats()) {
    json.BeginObject().Field("name", format.name).Field("media_type", format.media_type);
    json.Field("file_name", format.file_name);
    json.Field("use", kUses.at(static_cast<std::size_t>(format.use))).EndObject();
  }
  json.EndArray();
}

}  // namespace

void GetService(const CallPtr& call) {
  call->SendJson(200, [&](JsonWriter& json) {
    WriteCaller(call->credentials, json.BeginObject().Field("version", Version()));
    json.Field("url", call->BaseUrl());
    WriteFormats(json.Field("max_body_bytes", call->context.options.max_body_bytes));
    json.EndObject();
  });
}

void GetOpenApi(const CallPtr& call) {
  call->Send({200, "application/json", std::string(kOpenApi[0])});
}

void GetHealth(const CallPtr& call) {
  call->SendJson(200,
                 [](JsonWriter& json) { json.BeginObject().Field("status", "ok").EndObject(); });
}

void GetReadiness(const CallPtr& call) {
  call->store().CheckReady();
  GetHealth(call);
}

void GetMetrics(const CallPtr& call) {
  call->Send({200, "text/plain; version=0.0.4; charset=utf-8",
              call->context.metrics.Render(call->context)});
}

void GetPageFile(const CallPtr& call) {
  Authenticate(*call);
  const std::optional<WebAsset> asset = FindWebAsset(call->name);
  if (!asset) throw store::NotFound("there is no page " + Quote("/" + call->name));
  const std::string tag =
      fmt::format("\"{}\"", store::Hex(store::Sha256(asset->bytes).substr(0, 12)));
  http::Response response{.status = 304,
                          .headers = {{"ETag", tag},
                                      {"Cache-Control", "no-cache"},
                                      {"Content-Security-Policy", kPagePolicy},
                                      {"Referrer-Policy", "same-origin"}}};
  if (call->request().Header("if-none-match").value_or("").find(tag) == std::string_view::npos) {
    response = {200, std::string(asset->media_type), std::string(asset->bytes), response.headers};
  }
  call->exchange->Send(std::move(response));
}

}  // namespace memreuse::api
