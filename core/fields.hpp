#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/record.hpp"

// A stored struct lists its members once, in `static void fields(auto& self, auto& field)`.
// A field that a record lacks keeps its default, so a later version may add fields freely.

namespace breakeven {
namespace stored {

template <class T>
concept Whole = std::integral<T> || std::is_enum_v<T>;

template <Whole T>
std::int64_t pack(T value) {
  return static_cast<std::int64_t>(value);
}
inline std::int64_t pack(Duration span) { return span.count(); }
inline std::int64_t pack(WallTime time) { return time.time_since_epoch().count(); }
template <class Unit>
std::int64_t pack(Amount<Unit> amount) {
  return amount.micros();
}

template <Whole T>
void unpack(std::int64_t number, T& value) {
  value = static_cast<T>(number);
}
inline void unpack(std::int64_t number, Size& size) { size = size_at(static_cast<int>(number)); }
inline void unpack(std::int64_t number, Duration& span) { span = Duration(number); }
inline void unpack(std::int64_t number, WallTime& time) { time = WallTime(Duration(number)); }
template <class Unit>
void unpack(std::int64_t number, Amount<Unit>& amount) {
  amount = Amount<Unit>::from_micros(number);
}

template <class T>
concept Number = requires(T value) { pack(value); };

class Writer {
 public:
  explicit Writer(Fields& fields, std::string prefix = {})
      : fields_(fields), prefix_(std::move(prefix)) {}

  void operator()(std::string_view name, const std::string& text) { fields_[path(name)] = text; }

  template <class T>
  void operator()(std::string_view name, const std::optional<T>& value) {
    if (value) (*this)(name, *value);
  }

  template <class T>
  void operator()(std::string_view name, const std::vector<T>& values) {
    if constexpr (Number<T>) {
      std::vector<std::int64_t> numbers;
      numbers.reserve(values.size());
      for (const T& value : values) numbers.push_back(pack(value));
      fields_[path(name)] = std::move(numbers);
    } else {
      Writer items(fields_, path(name) + '.');
      for (std::size_t i = 0; i < values.size(); ++i) items(std::to_string(i), values[i]);
    }
  }

  template <class T>
  void operator()(std::string_view name, const T& value) {
    if constexpr (Number<T>) {
      fields_[path(name)] = pack(value);
    } else {
      Writer members(fields_, path(name) + '.');
      T::fields(value, members);
    }
  }

 private:
  [[nodiscard]] std::string path(std::string_view name) const {
    return prefix_ + std::string(name);
  }

  Fields& fields_;
  std::string prefix_;
};

class Reader {
 public:
  explicit Reader(const Fields& fields, std::string prefix = {})
      : fields_(fields), prefix_(std::move(prefix)) {}

  void operator()(std::string_view name, std::string& text) {
    if (const auto* found = find<std::string>(name)) text = *found;
  }

  template <class T>
  void operator()(std::string_view name, std::optional<T>& value) {
    if (has(name)) (*this)(name, value.emplace());
  }

  template <class T>
  void operator()(std::string_view name, std::vector<T>& values) {
    values.clear();
    if constexpr (Number<T>) {
      if (const auto* found = find<std::vector<std::int64_t>>(name)) {
        for (const std::int64_t number : *found) unpack(number, values.emplace_back());
      }
    } else {
      Reader items(fields_, path(name) + '.');
      for (std::size_t i = 0; items.has(std::to_string(i)); ++i) {
        items(std::to_string(i), values.emplace_back());
      }
    }
  }

  template <class T>
  void operator()(std::string_view name, T& value) {
    if constexpr (Number<T>) {
      if (const auto* found = find<std::int64_t>(name)) unpack(*found, value);
    } else {
      Reader members(fields_, path(name) + '.');
      T::fields(value, members);
    }
  }

 private:
  [[nodiscard]] std::string path(std::string_view name) const {
    return prefix_ + std::string(name);
  }

  [[nodiscard]] bool has(std::string_view name) const {
    const std::string members = path(name) + '.';
    const auto next = fields_.lower_bound(members);
    return fields_.contains(path(name)) ||
           (next != fields_.end() && next->first.starts_with(members));
  }

  template <class T>
  [[nodiscard]] const T* find(std::string_view name) const {
    const auto found = fields_.find(path(name));
    return found == fields_.end() ? nullptr : std::get_if<T>(&found->second);
  }

  const Fields& fields_;
  std::string prefix_;
};

}  // namespace stored

template <class T>
Fields to_fields(const T& value) {
  Fields fields;
  stored::Writer writer(fields);
  T::fields(value, writer);
  return fields;
}

template <class T>
T from_fields(const Fields& fields) {
  T value{};
  stored::Reader reader(fields);
  T::fields(value, reader);
  return value;
}

}  // namespace breakeven
