#include "client/cli/render/judged.h"

#include <format>

#include "client/cli/render/terminal.h"
#include "service/base/wording.h"

namespace lockstep::cli {

void TellHowLittleWasJudged(const Monitor& monitor) {
  const v1::StreamStatus status = monitor.Status();
  const v1::Settings& settings = monitor.config().settings();
  const uint64_t warmup = settings.warmup();
  if (status.rows() < warmup) {
    Tell(
        std::format("the file ended during warm-up, so no alarm was possible: none of its {} was "
                    "judged; see --warmup",
                    Counted(status.rows(), "row")));
  } else if (status.state() == v1::STATE_WARMING_UP) {
    Tell(std::format(
        "no channel had enough values to learn from, so no alarm was possible{}",
        settings.transform() == v1::TRANSFORM_LOG_RETURN
            ? "; log-return takes only values above zero, so for others give --transform diff"
            : ""));
  } else if (status.rows() - warmup < warmup) {
    Tell(std::format("judged only {}, since the first {} were the warm-up; see --warmup",
                     Counted(status.rows() - warmup, "row"), warmup));
  }
}

}  // namespace lockstep::cli
