//! Splits a Markdown file into its stories. Pure.

/// A line, and its level if it is a heading.
type Line<'a> = (Option<usize>, &'a str);

/// Its sections at the level that has stories, or else its list items, or else its paragraphs.
pub fn split(text: &str) -> Vec<String> {
    // Text pasted from a page has no-break spaces, which would hide a heading.
    let text = text.replace('\u{a0}', " ").replace('\r', "\n");
    let mut in_code = false;
    let mut level = |line: &str| {
        in_code ^= line.starts_with("```");
        line.find(|c| c != '#')
            .filter(|&hashes| !in_code && hashes > 0 && line[hashes..].starts_with([' ', '\t']))
    };
    let lines: Vec<Line> = text.lines().map(|line| (level(line), line)).collect();
    let (level, has_items) = (story_level(&lines), lines.iter().any(|each| is_item(each.1)));
    let (mut stories, mut is_inside) = (Vec::<String>::new(), false);
    for (heading, line) in lines {
        let is_blank = line.trim().is_empty();
        let (starts, ends) = match level {
            Some(level) => (heading == Some(level), heading.is_some_and(|heading| heading < level)),
            None if has_items => (is_item(line), heading.is_some()),
            None => (!is_inside && heading.is_none() && !is_blank, is_blank),
        };
        stories.extend(starts.then(String::new));
        is_inside = starts || (is_inside && !ends);
        if let Some(story) = stories.last_mut().filter(|_| is_inside) {
            story.extend([line, "\n"]);
        }
    }
    // The blank lines after a story are no part of it, so adding another does not change it.
    stories.iter().map(|story| format!("{}\n", story.trim_end())).collect()
}

/// The level whose headings speak of stories most, or else the highest that has several.
fn story_level(lines: &[Line]) -> Option<usize> {
    let at = |level: usize| lines.iter().filter(move |each| each.0 == Some(level));
    let is_story = |each: &&Line| {
        let title = format!("{} ", each.1.to_lowercase());
        [" story", " us-", " as a ", " as an "].iter().any(|mark| title.contains(mark))
    };
    let stories_at = |level: usize| at(level).filter(is_story).count();
    let named = (1..=6).rev().max_by_key(|&level| stories_at(level));
    // A lone first-level heading is the file's title.
    named
        .filter(|&level| stories_at(level) > 0 && (level > 1 || at(1).count() > 1))
        .or_else(|| (1..=6).find(|&level| at(level).count() > 1))
        .or_else(|| at(2).next().map(|_| 2))
}

fn is_item(line: &str) -> bool {
    line.starts_with("- ")
        || line.starts_with("* ")
        || line.split_once(". ").is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn stories_are_found_however_the_file_is_laid_out() {
        let layouts = [
            "# User stories\nIntro.\n## Cart\n### US-1: pay\n#### Criteria\n- a\n## Account\n### US-2: log in\n",
            "# Stories\n## Pay\n```\n## not one\n```\n## Log in\nText.\n",
            "# Stories\r##\u{a0}Pay\r##\tLog in\r",
            "# Stories\n\n1. As a buyer I pay\n   - by card\n2. As a buyer I log in\n",
            "As a buyer I pay\nby card.\n\nAs a buyer I log in.\n",
        ];
        for layout in layouts {
            let stories = split(&layout.to_lowercase());
            assert!(
                stories.len() == 2 && stories[0].contains("pay") && stories[1].contains("log in"),
                "{stories:?}"
            );
        }
    }
}
