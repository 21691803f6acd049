#include "web/files.h"

#include <absl/strings/str_replace.h>

#include <span>

namespace lockstep::web {
namespace {

constexpr unsigned char kPage[] = {
#embed "page.html"
};
// The build bundles these.
constexpr unsigned char kStyle[] = {
#embed "bundle/style.css"
};
constexpr unsigned char kLiveScript[] = {
#embed "bundle/live.js"
};
constexpr unsigned char kReportScript[] = {
#embed "bundle/report.js"
};

constexpr char kReportHead[] =
    R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
    R"(script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">)";

std::string Text(std::span<const unsigned char> bytes) { return {bytes.begin(), bytes.end()}; }

std::string Page(const std::string& head, const std::string& tail) {
  return absl::StrReplaceAll(Text(kPage),
                             {{"@head@", head}, {"@style_css@", Text(kStyle)}, {"@tail@", tail}});
}

}  // namespace

std::string LivePage() { return Page(R"(<script src="live.js" defer></script>)", ""); }

std::string LiveScript() { return Text(kLiveScript); }

std::string ReportPage(const std::string& json) {
  // With no <, nothing in the data can end its element.
  const std::string data = absl::StrReplaceAll(json, {{"<", "\\u003c"}});
  return Page(kReportHead, R"(<script id="report" type="application/json">)" + data +
                               "</script>\n<script>" + Text(kReportScript) + "</script>");
}

}  // namespace lockstep::web
