// Runs a declared source for as long as the server does.
#pragma once

#include <memory>
#include <thread>

#include "service/server/api.h"

namespace lockstep {

// It begins again after any failure. In a cluster it runs only while this worker would serve a
// stream of the source's name. The Api must outlive it.
std::jthread StartSource(Api& api, std::shared_ptr<const Declaration> declaration);

}  // namespace lockstep
