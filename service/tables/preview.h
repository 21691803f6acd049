// Lets work on a long-form file start before the file has been read to its end.
#pragma once

#include <string>
#include <vector>

#include "service/base/rows.h"

namespace lockstep {

// Any line of such a file may add a channel or go back in time, so opening it reads all of it. Few
// do, so a preview is shown the rows meanwhile. The table still gives every row afterwards.
class Preview {
 public:
  virtual ~Preview() = default;

  // Reading never waits for it.
  virtual bool IsReady() const = 0;
  // The next rows, valid during the call. Unless withdrawn, they are the first that the table
  // gives.
  virtual void Show(const std::vector<std::string>& channels, const Rows& rows) = 0;
  // A later line has changed what was shown. Nothing more will be.
  virtual void Withdraw() = 0;
};

}  // namespace lockstep
