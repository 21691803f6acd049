// The fields of plain data by name, so that it can be saved without regard to their order.
#pragma once

#include <array>
#include <boost/describe.hpp>
#include <boost/mp11/algorithm.hpp>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Goes inside a struct, and lists every field. A field's name is its saved name, less a final _.
#define LOCKSTEP_FIELDS(Type, ...) BOOST_DESCRIBE_CLASS(Type, (), (__VA_ARGS__), (), ())

namespace lockstep {

struct FieldPlace {
  std::string name;  // such as "forecast.carry"; empty for a number
  size_t offset;
  size_t size;
};

// A number, an enum, a time, or an array of those. Not every byte is a valid bool.
template <typename T>
constexpr bool IsScalar() {
  if constexpr (requires(T array) { array.fill(array[0]); }) {
    return IsScalar<typename T::value_type>();
  } else {
    return (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T> ||
           requires { typename T::rep; };
  }
}

template <typename T>
concept Plain = IsScalar<T>() || boost::describe::has_describe_members<T>::value;

template <Plain T>
void ListColumns(const T& item, const void* start, const std::string& name,
                 std::vector<FieldPlace>& columns) {
  if constexpr (IsScalar<T>()) {
    const auto offset = reinterpret_cast<const char*>(&item) - static_cast<const char*>(start);
    columns.push_back({name, static_cast<size_t>(offset), sizeof(T)});
  } else {
    using Fields = boost::describe::describe_members<T, boost::describe::mod_any_access>;
    boost::mp11::mp_for_each<Fields>([&](auto field) {
      std::string path = name + (name.empty() ? "" : ".") + field.name;
      if (path.ends_with('_')) path.pop_back();
      ListColumns(item.*field.pointer, start, path, columns);
    });
  }
}

template <Plain T>
const std::vector<FieldPlace>& ColumnsOf() {
  static const std::vector<FieldPlace> kColumns = [] {
    const T item{};
    std::vector<FieldPlace> columns;
    ListColumns(item, &item, "", columns);
    return columns;
  }();
  return kColumns;
}

}  // namespace lockstep
