// What wattmark and its init inside a container say to each other, through two named pipes.
//
// An order is one byte: kGo, or a signal for the command's process group. News is text that ends in
// a NUL: "ready", "mark " and a JobMessage, "failed ERRNO" if the command could not be run, and
// "ended WAIT-STATUS CPU-MICROSECONDS PEAK-KIBIBYTES".
#pragma once

namespace wattmark::init {

inline constexpr char kGo = 0;

/// Paths inside the container.
inline constexpr const char* kHome = "/wattmark";
inline constexpr const char* kBin = "/wattmark/bin";
inline constexpr const char* kProgram = "/wattmark/bin/wattmark";
inline constexpr const char* kFiles = "/wattmark/files";
inline constexpr const char* kPipes = "/wattmark-pipes";
inline constexpr const char* kOrders = "/wattmark-pipes/orders";
inline constexpr const char* kNews = "/wattmark-pipes/news";

}  // namespace wattmark::init
