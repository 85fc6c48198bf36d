#include "server/api/service.h"

#include "server/api/context.h"
#include "server/api/reading.h"
#include "server/api/router.h"

namespace memreuse::api {

void Serve(const ServiceOptions& options, const std::function<void(const Readiness&)>& ready) {
  http::Server server(options.server);
  store::StoreOptions store_options = options.store;
  store_options.reader = CurrentReader();
  store::Store store(store_options);
  Context context(options, server, store);
  ready({.url = server.url(),
         .loopback = server.loopback(),
         .tokens_exist = store.Authenticate(std::nullopt).tokens_exist});
  server.Run([&](const std::shared_ptr<http::Exchange>& exchange) { Route(context, exchange); },
             [&](const http::RequestRecord& record) {
               context.metrics.Count(record);
               if (options.log_requests) context.log.Request(record);
             });
}

}  // namespace memreuse::api
