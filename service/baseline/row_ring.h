// The latest rows of a stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "service/base/archive.h"
#include "service/base/lanes.h"

namespace lockstep {

template <typename T>
class Ring {
 public:
  Ring(size_t rows, size_t channels, T fill = kMissing)
      : rows_(rows), width_(Padded(channels)), values_(rows * width_, fill) {}

  size_t rows() const { return rows_; }
  size_t width() const { return width_; }

  // The row `age` rows before the newest; `age` is less than rows().
  T* operator[](size_t age) { return &values_[Offset(age)]; }
  const T* operator[](size_t age) const { return &values_[Offset(age)]; }

  // Makes the oldest row the newest, and returns it to be overwritten.
  T* Advance() {
    newest_ = (newest_ == 0 ? rows_ : newest_) - 1;
    return (*this)[0];
  }

  void Fill(size_t channel, T value) {
    for (size_t i = channel; i < values_.size(); i += width_) values_[i] = value;
  }

  void Persist(Archive& archive) {
    archive.Version("recent rows", 1);
    archive("newest", newest_);
    archive.PerChannel("values", values_, rows_);
    archive.Require(newest_ < rows_);
  }

 private:
  size_t Offset(size_t age) const {
    const size_t slot = newest_ + age;
    return (slot < rows_ ? slot : slot - rows_) * width_;
  }

  size_t rows_;
  size_t width_;
  size_t newest_ = 0;
  Aligned<T> values_;
};

using RowRing = Ring<float>;

}  // namespace lockstep
