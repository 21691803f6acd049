#include "service/base/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/partitioner.h>

namespace lockstep {

struct TaskPlaces {
  tbb::affinity_partitioner partitioner;
};

void RunInParallel(size_t tasks, std::function_ref<void(size_t)> run,
                   std::shared_ptr<TaskPlaces>& places) {
  if (!places) places = std::make_shared<TaskPlaces>();
  tbb::parallel_for(size_t{0}, tasks, run, places->partitioner);
}

}  // namespace lockstep
