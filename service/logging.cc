#include "service/logging.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <boost/json/serialize.hpp>
#include <memory>

#include "service/base/quoting.h"

namespace lockstep {
namespace {

class JsonMessage final : public spdlog::custom_flag_formatter {
  void format(const spdlog::details::log_msg& line, const std::tm& /*time*/,
              spdlog::memory_buf_t& text) override {
    const std::string message = AsUtf8({line.payload.data(), line.payload.size()});
    const std::string json = boost::json::serialize(boost::json::string_view(message));
    text.append(json.data(), json.data() + json.size());
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<JsonMessage>();
  }
};

}  // namespace

void StartLogging(v1::LogFormat format) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<JsonMessage>('*').set_pattern(
      format == v1::LOG_FORMAT_JSON
          ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})"
          : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v");
  spdlog::set_default_logger(spdlog::stderr_color_mt("lockstepd"));
  spdlog::set_formatter(std::move(formatter));
}

}  // namespace lockstep
