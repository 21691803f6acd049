// The web page, built into the programs.
#pragma once

#include <string>

namespace lockstep::web {

std::string LivePage();
std::string LiveScript();
// A page that needs no server. `json` is a Report.
std::string ReportPage(const std::string& json);

}  // namespace lockstep::web
