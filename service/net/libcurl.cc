#include "service/net/libcurl.h"

#include <dlfcn.h>

#include <format>

namespace lockstep {
namespace {

absl::StatusOr<Libcurl> Open() {
  void* library = dlopen("libcurl.so.4", RTLD_LAZY);
  if (library == nullptr)
    return absl::FailedPreconditionError(std::format("cannot load libcurl: {}", dlerror()));
  absl::Status status;
  const auto find = [&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr)
      status = absl::FailedPreconditionError(std::format("libcurl is too old to have {}", name));
  };
  Libcurl curl{};
  find(curl.easy_init, "curl_easy_init");
  find(curl.easy_setopt, "curl_easy_setopt");
  find(curl.easy_getinfo, "curl_easy_getinfo");
  find(curl.easy_strerror, "curl_easy_strerror");
  find(curl.easy_cleanup, "curl_easy_cleanup");
  find(curl.multi_init, "curl_multi_init");
  find(curl.multi_add_handle, "curl_multi_add_handle");
  find(curl.multi_perform, "curl_multi_perform");
  find(curl.multi_poll, "curl_multi_poll");
  find(curl.multi_wakeup, "curl_multi_wakeup");
  find(curl.multi_info_read, "curl_multi_info_read");
  find(curl.multi_remove_handle, "curl_multi_remove_handle");
  find(curl.multi_cleanup, "curl_multi_cleanup");
  find(curl.slist_append, "curl_slist_append");
  find(curl.slist_free_all, "curl_slist_free_all");
  find(curl.url, "curl_url");
  find(curl.url_set, "curl_url_set");
  find(curl.url_cleanup, "curl_url_cleanup");
  decltype(&curl_global_init) global_init = nullptr;
  find(global_init, "curl_global_init");
  if (!status.ok()) return status;
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
    return absl::InternalError("libcurl cannot start");
  return curl;
}

}  // namespace

absl::StatusOr<const Libcurl*> Libcurl::Load() {
  static const absl::StatusOr<Libcurl> curl = Open();
  if (!curl.ok()) return curl.status();
  return &*curl;
}

}  // namespace lockstep
