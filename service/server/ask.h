// A call to the API that waits for its answer, so it is not for the server's shared threads.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <utility>

#include "service/server/api.h"

namespace lockstep {

// The caller's role is not checked, but its prefixes are.
template <typename Response>
absl::StatusOr<Response> Ask(Api& api, Caller caller, const std::string& name,
                             const Message& request) {
  const Method& method = *LockstepService().FindMethodByName(name);
  const auto answer = std::make_shared<std::promise<absl::StatusOr<Response>>>();
  std::future<absl::StatusOr<Response>> answered = answer->get_future();
  Call call{std::move(caller), NewRequest(method), 0,
            [answer](const absl::Status& status, const Message* response) {
              status.ok() ? answer->set_value(static_cast<const Response&>(*response))
                          : answer->set_value(status);
            }};
  call.request->CopyFrom(request);
  api.Answer(method, std::move(call));
  return answered.get();
}

template <typename Request>
Request About(const std::string& stream) {
  Request request;
  request.set_stream(stream);
  return request;
}

}  // namespace lockstep
