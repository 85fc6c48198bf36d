// Walks the service's table of routes, holding each against schema/openapi.json and against every
// kind of caller.
#include <set>

#include "server/api/routes.h"
#include "server/http/target.h"
#include "tests/server/served.h"

namespace memreuse {
namespace {

const Json& OpenApi() {
  static const Json kDescription = Json::parse(Slurp(SourcePath("schema/openapi.json")));
  return kDescription;
}

const Json& Resolved(const Json& node) {
  if (!node.contains("$ref")) return node;
  return OpenApi().at(Json::json_pointer(node["$ref"].get<std::string>().substr(1)));
}

const Json& OperationOf(const api::RouteEntry& route) {
  return OpenApi()["paths"].at(std::string(route.pattern)).at(http::LowerCase(route.method));
}

bool HasType(const Json& value, const Json& type) {
  if (type.is_array()) return HasType(value, type[0]) || HasType(value, type[1]);
  return type == "integer" ? value.is_number_integer() : type == value.type_name();
}

// Stricter than JSON Schema: a key that the description does not mention is a fault too.
void ExpectFits(const Json& value, const Json& reference, const std::string& place) {
  const Json& schema = Resolved(reference);
  if (schema.contains("oneOf")) return ExpectFits(value, schema["oneOf"][value.is_null()], place);
  ASSERT_TRUE(HasType(value, schema.at("type"))) << place << " is " << value;
  if (schema.contains("enum")) {
    EXPECT_EQ(std::count(schema["enum"].begin(), schema["enum"].end(), value), 1) << place << value;
  }
  if (value.is_array() && schema.contains("items")) {
    for (const Json& item : value) ExpectFits(item, schema["items"], place + "[]");
  }
  if (!value.is_object() || schema.size() == 1) return;
  for (const Json& key : schema.value("required", Json::array())) {
    EXPECT_TRUE(value.contains(key)) << place << " lacks " << key;
  }
  const Json properties = schema.value("properties", Json::object());
  for (auto member = value.begin(); member != value.end(); ++member) {
    const Json inner = properties.value(member.key(), schema.value("additionalProperties", Json()));
    ASSERT_FALSE(inner.is_null()) << place << " has the undescribed " << member.key();
    if (inner != true) ExpectFits(member.value(), inner, place + "." + member.key());
  }
}

// The project "p", in which run 2 grew, has a finished job and was mended after a break.
class RouteTable : public testing::Test {
 protected:
  RouteTable() {
    service_.Send(
        "PATCH", "/api/v1/projects/p",
        R"({"pinned_commit": "a", "budgets": {"*": 200}, "series": {"net": {"tolerance_bytes": 1}}})");
    Stored(service_, "?commit=a", SmallPlan(128));
    Stored(service_, "?commit=b&ancestors=a&source=b.json", SmallPlan(256));
    Stored(service_, "?commit=c&ancestors=b", SmallPlan(128, /*safe=*/false));
    Stored(service_, "?commit=d&ancestors=c", SmallPlan(128));
    service_.Post("/api/v1/runs/2/accept", "");
    service_.Post("/api/v1/runs/2/jobs/tight", "");
    EXPECT_TRUE(Eventually(
        [&] { return service_.Get("/api/v1/runs/2/jobs/tight/document").status == 200; }));
  }

  // A request that succeeds for a caller who may make it. Deleting takes run 4.
  HttpAnswer Call(const api::RouteEntry& route, const HttpHeaders& headers = {}) {
    const std::map<std::string_view, std::string> values = {
        {"{project}", "p"},
        {"{name}", "json"},
        {"{commit}", "b"},
        {"{kind}", "tight"},
        {"{id}", route.handle == api::DeleteRun ? "4" : "2"}};
    std::string path;
    for (const std::string_view part : http::Split(route.pattern.substr(1), '/')) {
      path.append("/").append(part.starts_with('{') ? values.at(part) : part);
    }
    const std::string body = route.body == api::Body::kFile       ? SmallPlan(128)
                             : route.body == api::Body::kSettings ? "{}"
                                                                  : "";
    return service_.Send(std::string(route.method), path, body, headers);
  }

  RunningService service_;
};

TEST(OpenApiDescription, HasExactlyTheRoutesAndTheirParameters) {
  std::size_t operations = 0;
  for (const Json& path : OpenApi()["paths"]) operations += path.size();
  EXPECT_EQ(operations, api::Routes().size());
  for (const api::RouteEntry& route : api::Routes()) {
    std::set<std::string> described = {""};
    for (const Json& parameter : OperationOf(route).value("parameters", Json::array())) {
      if (Resolved(parameter)["in"] == "query")
        described.insert(Resolved(parameter)["name"].get<std::string>());
    }
    std::set<std::string> taken = {""};
    for (const std::string_view name : http::Split(route.parameters, ' ')) taken.emplace(name);
    EXPECT_EQ(described, taken) << route.pattern;
    EXPECT_EQ(OperationOf(route).contains("requestBody"), route.body != api::Body::kNone)
        << route.pattern;
  }
}

TEST_F(RouteTable, EveryAnswerIsAsDescribed) {
  for (const api::RouteEntry& route : api::Routes()) {
    const std::string place = std::string(route.method).append(" ").append(route.pattern);
    const HttpAnswer answer = Call(route);
    const Json& responses = OperationOf(route)["responses"];
    ASSERT_TRUE(responses.contains(std::to_string(answer.status))) << place << answer.body;
    const Json content = responses[std::to_string(answer.status)].value("content", Json::object());
    const std::string type =
        answer.Header("Content-Type").substr(0, answer.Header("Content-Type").find(';'));
    EXPECT_TRUE(type.empty() ? content.empty() : content.contains(type) || content.contains("*/*"))
        << place;
    if (content.contains(type) && content[type].contains("schema")) {
      ExpectFits(JsonOf(answer), content[type]["schema"], place);
    }
  }
  const Json problem = {{"$ref", "#/components/schemas/Problem"}};
  ExpectFits(JsonOf(service_.Post(kRuns, "{")), problem, "bad input");
  ExpectFits(JsonOf(service_.Get("/api/v1/runs/99")), problem, "no run");
  EXPECT_EQ(JsonOf(service_.Get("/api/v1/openapi.json")), OpenApi());
}

TEST_F(RouteTable, EveryRouteNeedsTheScopeThatItsDescriptionNames) {
  const std::vector<std::string> scopes = {"read", "write", "admin"};
  std::vector<HttpHeaders> own;
  own.reserve(scopes.size());
  for (const std::string& scope : scopes) own.push_back(Bearer(service_.CreateToken("p", scope)));
  const HttpHeaders foreign = Bearer(service_.CreateToken("other", "admin"));
  for (const api::RouteEntry& route : api::Routes()) {
    SCOPED_TRACE(std::string(route.method).append(" ").append(route.pattern));
    const std::string scope = OperationOf(route)["x-scope"];
    if (scope == "none") {
      EXPECT_THAT(Call(route).body, Not(HasSubstr("\"p\"")));
      EXPECT_EQ(Call(route).status, 200);
      continue;
    }
    EXPECT_TRUE(IsProblem(Call(route), 401));
    EXPECT_TRUE(IsProblem(Call(route, Bearer("mrt_wrong")), 401));
    if (route.pattern.find('{') != std::string_view::npos) {
      EXPECT_TRUE(IsProblem(Call(route, foreign), 403));
    }
    std::size_t level = 0;
    for (; scopes[level] != scope; ++level) EXPECT_TRUE(IsProblem(Call(route, own[level]), 403));
    EXPECT_EQ(Call(route, own[level]).status / 100, 2);
  }
  EXPECT_EQ(JsonOf(service_.Get("/api/v1/projects", foreign))["projects"], Json::array());
}

TEST_F(RouteTable, APublicProjectCanBeReadByAnyoneAndChangedByNoOne) {
  const HttpHeaders admin = Bearer(service_.CreateToken("*", "admin"));
  service_.Send("PATCH", "/api/v1/projects/p", R"({"public": true})", admin);
  const Json secret = JsonOf(service_.Post("/api/v1/projects/secret/runs", SmallPlan(999), admin));
  for (const api::RouteEntry& route : api::Routes()) {
    const bool open = route.method == "GET" && route.pattern != "/metrics";
    EXPECT_EQ(Call(route).status, open ? 200 : 401) << route.method << " " << route.pattern;
  }
  EXPECT_EQ(JsonOf(service_.Get("/api/v1/projects"))["projects"].size(), 1U);
  const HttpHeaders reader = Bearer(service_.CreateToken("p", "read"));
  for (const std::string path :
       {"/api/v1/runs/2/diff?base=", "/api/v1/runs/2/reports/markdown?base="}) {
    EXPECT_TRUE(IsProblem(service_.Get(path + secret["id"].dump()), 401));
    EXPECT_TRUE(IsProblem(service_.Get(path + secret["id"].dump(), reader), 403));
    EXPECT_EQ(service_.Get(path + secret["id"].dump(), admin).status, 200);
  }
  EXPECT_TRUE(IsProblem(service_.Get("/api/v1/runs/99"), 401));
  EXPECT_TRUE(IsProblem(service_.Get("/api/v1/projects/absent"), 401));
}

TEST_F(RouteTable, WithoutATokenNoRouteAnswersAForeignHostOrOrigin) {
  for (const api::RouteEntry& route : api::Routes()) {
    if (route.pattern == "/healthz" || route.pattern == "/readyz") continue;
    EXPECT_TRUE(IsProblem(Call(route, {{"Host", "other.example"}}), 403)) << route.pattern;
    EXPECT_TRUE(IsProblem(Call(route, {{"Origin", "http://other.example"}}), 403)) << route.pattern;
  }
  for (const char* host :
       {"127.0.0.1.other.example", "localhost.other.example", "localhost:1@x", "["}) {
    EXPECT_EQ(service_.Get("/", {{"Host", host}}).status, 403) << host;
  }
  for (const char* origin : {"null", "http://127.0.0.1:1"}) {
    EXPECT_EQ(service_.Get(kRuns, {{"Origin", origin}}).status, 403) << origin;
  }
  for (const std::string host : {"LocalHost:9", "[::1]:9", "127.0.0.2"}) {
    EXPECT_EQ(service_.Get(kRuns, {{"Host", host}, {"Origin", "http://" + host}}).status, 200)
        << host;
  }
}

}  // namespace
}  // namespace memreuse
