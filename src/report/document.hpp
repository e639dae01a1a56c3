// What a report says, apart from how it is drawn. Each renderer escapes every text for its own
// language, so no other code needs to.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "analysis/traces.hpp"
#include "model/comparison.hpp"
#include "model/fleet.hpp"
#include "present/table.hpp"

namespace wattmark {

struct Heading {
  std::string text;
  bool is_folded = false;       ///< What follows, up to the next heading, is shown on request.
  bool is_screen_only = false;  ///< It and what follows are left out of print.
  std::string node;  ///< The node that this part is about. Its name links here from elsewhere.
};

struct Paragraph {
  Tone tone = Tone::plain;
  std::string label;
  std::string text;
  bool is_verdict = false;
  bool names_nodes = false;
  bool is_headline = false;  ///< A picture has it too, as it has each verdict.
};

struct Listing {
  std::string text;
};

/// Ratios to a reference, which is 1.
struct Bars {
  struct Bar {
    std::string label;
    Better better = Better::lower;
    size_t colour = 0;
    double ratio = 1;
    std::optional<Interval> interval;
  };

  std::string reference;
  std::vector<Bar> bars;
  size_t left_out = 0;  ///< Bars that are nearer to 1 than any of these.

  /// Where the axis ends. A far wider interval runs off it.
  double top() const;
};

struct Line {
  std::string label;
  size_t colour = 0;
  std::vector<Point> points;
};

struct Panel {
  std::string title;
  std::string unit;
  std::vector<Line> lines;
  Named<double> limits;
  bool is_stepped = false;
  double least_top = 0;  ///< Its axis reaches at least this high.
};

struct Scatter {
  Panel panel;
  std::string x_unit;
};

/// Dots, lines and columns on two axes, which need no script.
struct Plot {
  struct Dot {
    double x = 0;
    double y = 0;
    std::string tip;    ///< Shown to a pointer.
    std::string label;  ///< Written beside it.
    std::optional<Interval> x_range;
    std::optional<Interval> y_range;
  };
  struct Layer {
    enum class Shape { dots, rings, line, columns };
    Shape shape = Shape::dots;
    size_t colour = 0;
    std::string label;  ///< For the key. Empty if it is not in it.
    std::vector<Dot> dots;
  };

  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<Layer> layers;
  Named<double> x_names;  ///< If there are any, they take the place of numbers on that axis.
  Named<double> marks;    ///< Upright lines.

  /// What each axis has to show: every dot and mark, with a margin. A long whisker runs off it.
  Interval x_extent() const;
  Interval y_extent() const;
};

struct Timelines {
  struct Band {
    enum class Kind { slowed, capped, gap };
    Kind kind;
    Interval extent;
    std::string device;
  };
  struct Mark {
    double x = 0;
    std::string label;
    bool is_fault = false;
  };

  std::string name;
  std::string x_unit;
  Seconds x_unit_size{1};
  double length = 0;
  std::vector<Panel> panels;
  std::vector<Band> bands;
  std::vector<Mark> marks;
  Named<Interval> phases;
  std::vector<std::string> gpus;  ///< The labels of their lines.
};

struct HeatMap {
  std::vector<std::string> hosts;
  LinkMap map;
};

/// Lines for each party to write on.
struct Signatures {
  std::vector<std::string> parties;
};

using Block = std::variant<Heading, Paragraph, Table, Listing, Bars, Scatter, Plot, Timelines,
                           HeatMap, Signatures>;

struct Document {
  std::string title;
  std::vector<Block> blocks;
  size_t charts_left_out = 0;  ///< A paragraph says so, and a picture has to as well.

  /// A table that has partial figures gets its footnote.
  void add(Block block);
  void add_warnings(const Diagnostics& warnings);
  void add_notes(const Diagnostics& notes);
  void add_advice(const std::vector<Advice>& advice, size_t from, size_t to);
};

/// These two leave the charts out.
std::string to_text(const Document& document, const Style& style);
std::string to_markdown(const Document& document);

/// One file, which loads nothing else.
std::string to_html(const Document& document);

/// A script that makes gnuplot write a PNG to its standard output: the verdict, up to six charts,
/// and a line on any that are left out.
std::string to_gnuplot(const Document& document);

}  // namespace wattmark
