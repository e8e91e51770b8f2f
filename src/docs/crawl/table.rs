//! HTML tables as Markdown. htmd's own handler drops row headers, and shifts the cells beside a span.

use htmd::{
    Element,
    element_handler::{Context, HandlerResult, Handlers},
    node::Node,
};

/// A cell is repeated into each row that it spans, so spans are held to this.
const LONGEST_SPAN: usize = 64;

pub fn handle(handlers: &dyn Handlers, table: &Element<'_>) -> Option<HandlerResult> {
    // A cell is one line, so a table that lays out a page or other tables is left to htmd.
    if table
        .node
        .children()
        .iter()
        .any(|part| part.find(|node| matches!(node.tag_name(), Some("table" | "h1" | "h2"))).is_some())
    {
        return handlers.fallback(table);
    }
    let mut grid = Grid { handlers, caption: String::new(), rows: Vec::new(), hanging: Vec::new() };
    grid.read(table.node);
    let width = grid.rows.iter().map(Vec::len).max().unwrap_or(0);
    grid.rows.insert(grid.rows.len().min(1), vec!["---".into(); width]);
    let line = |mut row: Vec<String>| {
        row.resize(width, String::new());
        format!("| {} |\n", row.join(" | "))
    };
    let lines: String = grid.rows.into_iter().filter(|_| width > 0).map(line).collect();
    Some(format!("\n\n{}\n\n{lines}\n", grid.caption).into())
}

struct Grid<'a> {
    handlers: &'a dyn Handlers,
    caption: String,
    rows: Vec<Vec<String>>,
    /// For each column, a cell from above and how many more rows it covers.
    hanging: Vec<(String, usize)>,
}

impl Grid<'_> {
    fn read(&mut self, parent: &Node<'_>) {
        for child in parent.children().iter() {
            match child.tag_name() {
                Some("caption") => self.caption = self.text(&child),
                Some("thead" | "tbody" | "tfoot") => self.read(&child),
                Some("tr") => self.read_row(&child),
                _ => {}
            }
        }
    }

    fn read_row(&mut self, row: &Node<'_>) {
        let mut column = 0;
        for cell in row.children().iter().filter(|cell| matches!(cell.tag_name(), Some("td" | "th"))) {
            let span = |name| cell.attr(name).and_then(|count| count.parse().ok()).unwrap_or(1).clamp(1, LONGEST_SPAN);
            let text = self.text(&cell);
            for place in 0..span("colspan") {
                column += self.hanging[column..].iter().take_while(|(_, rows)| *rows > 0).count();
                self.hanging.resize(self.hanging.len().max(column + 1), Default::default());
                self.hanging[column] = (if place == 0 { text.clone() } else { String::new() }, span("rowspan"));
                column += 1;
            }
        }
        let each = self.hanging.iter_mut().map(|(text, rows)| match std::mem::replace(rows, rows.saturating_sub(1)) {
            0 => String::new(),
            _ => text.clone(),
        });
        self.rows.push(each.collect());
    }

    fn text(&self, cell: &Node<'_>) -> String {
        let markdown = self.handlers.walk_children_content(cell, Context::BLOCK);
        let lines: Vec<_> = markdown.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        lines.join(" ").replace('|', "\\|")
    }
}
