#include "client/cli/input/workbook.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <zip.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>
#include <fstream>
#include <map>
#include <memory>
#include <pugixml.hpp>
#include <utility>
#include <vector>

#include "service/base/invalid.h"
#include "service/base/quoting.h"

namespace lockstep::cli {
namespace {

using Xml = pugi::xml_node;

// A part is held in memory, at some five times this.
constexpr uint64_t kMostPartBytes = 512 << 20;
constexpr size_t kMostSheetRows = 1 << 20;
constexpr size_t kMostSheetColumns = 1 << 14;

// Some programs write <x:row> for <row>.
void DropPrefixes(Xml root) {
  const std::string_view name = root.name();
  if (!name.contains(':')) return;
  root.find_node([](Xml node) {
    const std::string own = node.name();
    if (own.contains(':')) node.set_name(own.substr(own.find(':') + 1).c_str());
    return false;
  });
}

// Leaves `part` empty if the workbook lacks it.
absl::Status LoadPart(zip_t& zip, const std::string& name, pugi::xml_document& part) {
  part.reset();
  zip_stat_t stat;
  if (zip_stat(&zip, name.c_str(), ZIP_FL_NOCASE, &stat) != 0) return absl::OkStatus();
  if (stat.size > kMostPartBytes)
    return Invalid("a sheet of a workbook may unpack to {} MiB; save it as CSV",
                   kMostPartBytes >> 20);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(&zip, stat.index, 0), zip_fclose);
  // Asking for a byte too many reaches the end, where the checksum is checked.
  std::string text(stat.size + 1, 0);
  if (!file || std::cmp_not_equal(zip_fread(file.get(), text.data(), text.size()), stat.size) ||
      zip_file_get_error(file.get())->zip_err != 0 || !part.load_buffer(text.data(), stat.size))
    return Invalid("the workbook is damaged, in {}", Excerpt(name));
  DropPrefixes(part.document_element());
  return absl::OkStatus();
}

// Text may be cut into runs of several styles.
std::string TextOf(Xml item) {
  std::string text = item.child_value("t");
  for (const Xml run : item.children("r")) text += run.child_value("t");
  return text;
}

// A date is a number of days that its format shows as a date.
bool IsDateCode(std::string_view code) {
  // Not the letters of a unit such as "kWh", \h or [Red].
  for (char close = 0; const char c : code) {
    if (close != 0) {
      if (c == close || close == '\\') close = 0;
    } else if (c == '"' || c == '[' || c == '\\') {
      close = c == '[' ? ']' : c;
    } else if (std::string_view("dhyDHY").contains(c)) {
      return true;
    }
  }
  return false;
}

// For each style of cells.
std::vector<bool> ShowsDates(Xml styles) {
  std::map<int, bool> own;
  for (const Xml format : styles.child("numFmts").children("numFmt"))
    own[format.attribute("numFmtId").as_int()] = IsDateCode(format.attribute("formatCode").value());
  std::vector<bool> shows;
  for (const Xml style : styles.child("cellXfs").children("xf")) {
    const int id = style.attribute("numFmtId").as_int();
    // ECMA-376 numbers these itself, in 18.8.30.
    const bool standard = (id >= 14 && id <= 22) || (id >= 27 && id <= 36) ||
                          (id >= 45 && id <= 47) || (id >= 50 && id <= 58);
    shows.push_back(own.try_emplace(id, standard).first->second);
  }
  return shows;
}

// What the cells of a workbook refer to.
struct CellReader {
  std::vector<std::string> strings;
  std::vector<bool> shows_dates;
  std::chrono::sys_days day_zero;

  std::string Text(Xml cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    const pugi::xml_text value = cell.child("v").text();
    if (type == "inlineStr") return TextOf(cell.child("is"));
    if (type == "e" || value.empty()) return "";
    if (type == "s") return value.as_uint() < strings.size() ? strings[value.as_uint()] : "?";
    if (type != "n") return value.get();
    constexpr double kLastDay = 2'958'465;  // in the year 9999
    const double number = value.as_double();
    const size_t style = cell.attribute("s").as_uint();
    if (style >= shows_dates.size() || !shows_dates[style] || !(number >= 0 && number <= kLastDay))
      return value.get();
    // A count of days holds no finer time than this.
    const auto time = day_zero + std::chrono::round<std::chrono::milliseconds>(
                                     std::chrono::duration<double, std::ratio<86400>>(number));
    return number < 1 ? std::format("{:%T}", time) : std::format("{:%F %T}", time);
  }
};

// "AB12" gives 27. A cell with no address follows the one before.
size_t ColumnOf(Xml cell, size_t next) {
  size_t number = 0;
  for (const char c : std::string_view(cell.attribute("r").value()).substr(0, 3)) {
    if (c >= 'A' && c <= 'Z') number = 26 * number + (c - 'A' + 1);
  }
  return std::max(number, next + 1) - 1;
}

// Each line lacks the empty cells at its end.
struct SheetLine {
  std::string text;
  size_t cells = 0;
};

SheetLine LineOfRow(Xml row, const CellReader& reader) {
  SheetLine line;
  for (size_t next = 0; const Xml cell : row.children("c")) {
    const size_t column = ColumnOf(cell, next);
    next = column + 1;
    const std::string text = reader.Text(cell);
    if (text.empty() || column >= kMostSheetColumns) continue;
    line.text.append(next - std::max<size_t>(line.cells, 1), ',');
    line.text +=
        text.find_first_of(",\"\r\n") == std::string::npos
            ? text
            : '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}, {"\n", " "}, {"\r", ""}}) + '"';
    line.cells = next;
  }
  return line;
}

absl::StatusOr<std::string> SheetText(Xml sheet, const CellReader& reader) {
  std::vector<SheetLine> lines;
  size_t width = 0;
  size_t bytes = 0;
  for (const Xml row : sheet.child("sheetData").children("row")) {
    const size_t number = std::min<size_t>(row.attribute("r").as_uint(), kMostSheetRows);
    lines.resize(std::max(number, lines.size() + 1));
    lines.back() = LineOfRow(row, reader);
    width = std::max(width, lines.back().cells);
    bytes += lines.back().text.size();
    if (bytes + width * lines.size() > kMostPartBytes)
      return Invalid("the sheet takes over {} MiB as text; save its table as CSV",
                     kMostPartBytes >> 20);
  }
  std::string csv;
  for (const SheetLine& line : lines) {
    if (line.cells > 0) csv.append(line.text).append(width - line.cells, ',');
    if (width > 0) csv += '\n';
  }
  return csv;
}

absl::StatusOr<CellReader> MakeCellReader(zip_t& zip, Xml book) {
  using std::chrono::year;
  const bool from_1904 = book.child("workbookPr").attribute("date1904").as_bool();
  CellReader reader{.day_zero = from_1904 ? year(1904) / 1 / 1 : year(1899) / 12 / 30};
  pugi::xml_document part;
  if (absl::Status status = LoadPart(zip, "xl/sharedStrings.xml", part); !status.ok())
    return status;
  for (const Xml item : part.document_element().children("si"))
    reader.strings.push_back(TextOf(item));
  if (absl::Status status = LoadPart(zip, "xl/styles.xml", part); !status.ok()) return status;
  reader.shows_dates = ShowsDates(part.document_element());
  return reader;
}

absl::StatusOr<std::string> ReadOneSheet(zip_t& zip, Xml sheet, Xml links,
                                         const CellReader& reader) {
  const auto is_id = [](pugi::xml_attribute one) {
    return std::string_view(one.name()).ends_with(":id");
  };
  const std::string target =
      links.find_child_by_attribute("Id", sheet.find_attribute(is_id).value())
          .attribute("Target")
          .value();
  pugi::xml_document part;
  absl::Status status =
      LoadPart(zip, target.starts_with('/') ? target.substr(1) : "xl/" + target, part);
  if (!status.ok()) return status;
  return SheetText(part.document_element(), reader);
}

}  // namespace

bool IsZip(const std::string& path) {
  std::error_code absent;
  // Looking into a pipe would use it up.
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  std::string start(4, 0);
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start == "PK\x03\x04";
}

absl::StatusOr<std::string> ReadSheet(const std::string& path, const std::string& name) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> zip(
      zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (!zip) return Invalid("it is a damaged workbook or zip file, perhaps cut short");
  pugi::xml_document book;
  pugi::xml_document links;
  absl::Status status = LoadPart(*zip, "xl/workbook.xml", book);
  status.Update(LoadPart(*zip, "xl/_rels/workbook.xml.rels", links));
  if (!status.ok()) return status;
  if (!book.document_element())
    return Invalid("it is no .xlsx workbook; unpack any other zip file");
  const absl::StatusOr<CellReader> reader = MakeCellReader(*zip, book.document_element());
  if (!reader.ok()) return reader.status();

  std::vector<std::string> all;
  std::vector<std::string> with_data;
  std::string csv;
  for (const Xml sheet : book.document_element().child("sheets").children("sheet")) {
    const std::string& own = all.emplace_back(sheet.attribute("name").value());
    if (name.empty() ? with_data.size() > 1 : !absl::EqualsIgnoreCase(own, name)) continue;
    absl::StatusOr<std::string> text = ReadOneSheet(*zip, sheet, links.document_element(), *reader);
    if (!text.ok()) return text;
    if (text->empty()) continue;
    with_data.push_back(own);
    csv = *std::move(text);
  }
  if (with_data.size() == 1) return csv;
  return Invalid("{}; --sheet names one of {}",
                 with_data.empty() ? "found no sheet with data" : "several sheets hold data",
                 QuoteSome(all));
}

}  // namespace lockstep::cli
