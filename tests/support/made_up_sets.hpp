// Sets of stored runs, for tests of what is said about many runs.
#pragma once

#include <filesystem>
#include <functional>

#include "support/stored_run.hpp"

namespace wattmark::test {

/// `count` runs, named run-0 and so on, a day apart, of about 60 s with 1% between them. `change`
/// may alter each.
void store_nightly_runs(const std::filesystem::path& set, int count,
                        const std::function<void(int, StoredRun&)>& change);

/// Runs of three trials, all called "training" and tagged with their batch sizes: 16, 32, 48 and so
/// on. The largest is the fastest, and those in the middle use the least energy.
void store_batch_sizes(const std::filesystem::path& set, int count);

/// Five runs of two users, in three months. Their figures are worked out in statement_test.cpp.
void store_project(const std::filesystem::path& set);

}  // namespace wattmark::test
