#include "service/base/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/partitioner.h>

namespace lockstep {

void RunInParallel(size_t tasks, std::function_ref<void(size_t)> run) {
  tbb::parallel_for(size_t{0}, tasks, run, tbb::simple_partitioner());
}

}  // namespace lockstep
