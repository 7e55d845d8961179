//! Tables in text, as people and spreadsheets save them.

use super::*;
use crate::data::table::{CsvTable, NumberGrid};
use crate::testing::seeded;
use proptest::prelude::*;

fn grid(text: &str) -> Result<Arc<NumberGrid>> {
    CsvTable::new(text.into(), None).all_numbers()
}

fn table_as(text: &str, elem: Elem) -> Result<Fitted> {
    fit_bytes("a.csv", text, elem)
}

fn point() -> Elem {
    record(&[("x", "float"), ("y", "float")])
}

#[track_caller]
fn assert_all_refused(cases: &[(&str, &str)]) {
    for (text, want) in cases {
        let message = grid(text).unwrap_err().to_string();
        assert!(message.contains(want), "{text:?}: {message}");
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn a_table_is_whole_or_refused(text in "([0-9]{1,4}|[-,;.\t \n\r\"#]|x|\n){0,40}") {
        if let Ok(table) = grid(&text) {
            prop_assert_eq!(table.shape().iter().product::<usize>(), table.cells.len());
            prop_assert!(!table.cells.is_empty());
        }
    }

    #[test]
    fn an_unused_column_changes_no_number(
        remarks in prop::collection::vec("|[a-z]{1,4}( [a-z]{1,4})?|[0-9]{1,3}|\"a,b;c\"", 1..6),
        place in 0..3usize,
        separator in "[,;\t]",
    ) {
        let line = |x: &str, y: &str, remark: &str| {
            let mut cells = vec![x, y];
            cells.insert(place, remark);
            cells.join(&separator) + "\n"
        };
        let mut text = line("x", "y", "remark");
        let mut want = Vec::new();
        for (remark, row) in remarks.iter().zip(1..) {
            text += &line(&format!("{row}.5"), &format!("-{row}"), remark);
            want.extend([f64::from(row) + 0.5, f64::from(-row)]);
        }
        prop_assert_eq!(doubles(&table_as(&text, point()).unwrap()), want);
    }
}

#[test]
fn tables_read_the_same_however_they_were_saved() {
    for text in [
        "1.5,-2\n1234.25,4\n",
        "Readings of May\r\n\r\nx,y\r\n1.5,-2\r\n,\r\n\r\n1234.25,4",
        "sep=;\nx;y\n1,5;-2\n1.234,25;4\n",
        "# made by a script\n  1.5   -2\n1234.25\t4\n",
        "Readings 2024\nx y\n1.5 -2\n1234.25 4\n",
        "1,5 -2\n1234,25 4\n",
        "\"1.5\",\"−2\",\n\"1,234.25\",\"4\",\n",
        ",x,y\n0,1.5,-2\n1,1234.25,4\n",
        ",x,y\n7,1.5,-2\n2,1234.25,4\n",
        "######\n1.5 -2 # first\n### Part 2\n######\n1234.25 4 #Last\n",
        "Title\n\"\"\nx,y\n1.5,-2\n  \n1234.25,4\n",
        "x\ty\r1.5\t-2\r1234.25\t4\r",
        "Title,,\n,x,y\n,1.5,-2\n,1234.25,4\n",
    ] {
        let table = grid(text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        let cells: Vec<f64> = table.cells.iter().map(|cell| cell.to_f64()).collect();
        assert_eq!(table.shape(), [2, 2], "{text:?}");
        assert_eq!(cells, [1.5, -2.0, 1234.25, 4.0], "{text:?}");
    }
}

#[test]
fn an_empty_cell_is_named() {
    assert_all_refused(&[
        ("1,2,3\n\n4,,6\n", "row 3, column 2 is empty"),
        ("1.0,2,3\n4,5\n", "row 2, column 3 is empty"),
        ("a,b,c\n1.5,2,\n3,4,\n", "row 2, column 3 is empty"),
        ("v\n1.5\n\"\"\n3.5\n", "row 3, column 1 is empty"),
        ("v\n\"\"\n1\n", "row 2, column 1 is empty"),
        ("\"\"\n1\n", "row 1, column 1 is empty"),
    ]);
}

#[test]
fn a_damaged_first_row_is_not_taken_for_a_header() {
    assert_all_refused(&[
        ("1,oops,3\n4,5,6\n", "row 1, column 2 holds `oops`"),
        ("NA\n2\n3\n", "row 1, column 1 holds `NA`"),
        ("name,v\nbolt,1\nnut,2\n", "row 2, column 1 holds `bolt`"),
        ("v\n< 5\n1\n", "row 2, column 1 holds `< 5`"),
        ("v\nabout 1.5\n1\n", "row 2, column 1 holds `about 1.5`"),
        ("v\n１．５\n1\n", "row 2, column 1 holds `１．５`"),
        ("v\n<0.01\n1\n", "row 2, column 1 holds `<0.01`"),
        ("1.5,2,,checked\n3,4\n", "row 1, column 4 holds `checked`"),
        (
            "v,note\n1.5,too low\n3\n",
            "row 2, column 1 holds `1.5,too`",
        ),
    ]);
}

#[test]
fn the_errors_of_a_spreadsheet_are_not_taken_for_comments() {
    assert_all_refused(&[
        ("v\n1.5\n#####\n2.5\n", "row 3, column 1 holds `#####`"),
        ("v\n#####\n2.5\n", "row 2, column 1 holds `#####`"),
        ("x,y\n1.5,2\n#####,3\n", "row 3, column 1 holds `#####`"),
        ("x,y\n#####,#####\n1.5,2\n", "row 2, column 1 holds `#####`"),
        (
            "x,y\n#VALUE!,#REF!\n1.5,2\n",
            "row 2, column 1 holds `#VALUE!`",
        ),
        ("1.5 #####\n2.5 #####\n", "row 1, column 2 holds `#####`"),
        ("x y\n1.5 2\n2.5 #####\n", "row 3, column 2 holds `#####`"),
    ]);
}

#[test]
fn a_mark_with_two_meanings_is_not_guessed() {
    assert_all_refused(&[
        ("1,234\t5\n2,500\t6\n", "could mark decimals or thousands"),
        ("value\n1,5\n2,25\n", "one column with decimal commas"),
        (
            "a\tb\n1 234,5\t2 345,5\n",
            "separate columns, or mark thousands",
        ),
        ("v\n1 234\n2 345\n", "separate columns, or mark thousands"),
        (
            "a;b\n1.234;2.500\n987;12\n",
            "points could mark decimals or thousands",
        ),
        ("1.5;2,5\n", "has a decimal point, but"),
    ]);
}

#[test]
fn marks_that_only_look_doubtful_are_read() {
    for clear in [
        "id;v\n1;2.500\n2;1.234\n",
        "Title\n1 234\n2 34\n",
        "x y\n1 234\n2 345\n",
        "Mask\n0 255\n0 128\n",
        "Mask\n 12  255\n255  128\n",
    ] {
        assert_eq!(grid(clear).unwrap().shape(), [2, 2], "{clear:?}");
    }
}

#[test]
fn a_given_decimal_mark_settles_the_doubt() {
    let table = CsvTable::new("value\n1,5\n2,25\n".into(), Some(DecimalMark::Comma));
    assert_eq!(
        table.all_numbers().unwrap().cells,
        [Number::Float(1.5), Number::Float(2.25)]
    );
}

#[test]
fn a_title_may_hold_a_number() {
    for text in [
        "Measurements\nSensor 1\n1.5\n2\n",
        "2024 readings\n1.5\n2\n",
    ] {
        assert_eq!(grid(text).unwrap().shape(), [2], "{text:?}");
    }
}

#[test]
fn an_unnamed_first_column_is_noted_unless_it_counts_the_rows() {
    for (text, is_noted) in [
        (",v\n0,1.5\n1,2\n", false),
        (",v\n1,1.5\n2,2\n", false),
        (",v\n400,1.5\n410,2\n", true),
    ] {
        let fitted = table_as(text, elem("float")).unwrap();
        assert_eq!(fitted.layout.len(), 2, "{text:?}");
        assert_eq!(fitted.note.is_some(), is_noted, "{text:?}");
    }
}

#[test]
fn integers_keep_every_digit_however_they_are_written() {
    for (cell, want) in [
        ("9007199254740993", Number::Int(9_007_199_254_740_993)),
        ("9007199254740993.0", Number::Int(9_007_199_254_740_993)),
        ("9.007199254740993e15", Number::Int(9_007_199_254_740_993)),
        (
            "\"9,007,199,254,740,993.00\"",
            Number::Int(9_007_199_254_740_993),
        ),
        ("18446744073709551615.0", Number::Big(u64::MAX)),
    ] {
        assert_eq!(
            numbers(&table_as(cell, elem("ulong")).unwrap()),
            [want],
            "{cell}"
        );
    }
}

#[test]
fn a_number_that_is_whole_only_by_rounding_is_no_integer() {
    for cell in [
        "9007199254740993.5",
        "1.00000000000000000001",
        "-9223372036854775809",
        "1e-400",
    ] {
        let message = refusal(table_as(&format!("0\n{cell}\n"), elem("long")));
        assert_contains(
            &message,
            &format!("row 2, column 1: {cell} is not a whole number"),
        );
    }
}

#[test]
fn a_struct_takes_its_columns_from_among_others() {
    for text in [
        "name,y,x\nbolt,2,1.5\n\"nut, small\",4,3\n",
        "Parts\n\nx;date;y\n1,5;1.2.2024;2\n3;;4\n",
        "name x y\nbolt 1.5 2\nnut 3 4\n",
        "x,y,note,other\n1.5,2,,checked\n3,4\n",
        "# y,x\n2,1.5\n4,3\n",
        "x,y,note\n1.5,2,\"two\nlines\"\n3,4,\n",
    ] {
        let fitted = table_as(text, point()).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(doubles(&fitted), [1.5, 2.0, 3.0, 4.0], "{text:?}");
    }
}

#[test]
fn a_column_that_a_struct_needs_must_be_there_once_and_hold_numbers() {
    for (text, want) in [
        ("x,y,x\n1,2,3\n", "two columns named `x`"),
        ("x,name,y,x\n1,bolt,2,3\n", "two columns named `x`"),
        ("name,x\nbolt,1\n", "nothing for `y`"),
        (
            "name,x,y\nbolt,1,2\nnut,3,oops\n",
            "row 3, column 3 holds `oops`",
        ),
        ("name,x,y\nbolt,1,2\nnut,5,3,4\n", "row 3 has 4 cells"),
    ] {
        assert_contains(&refusal(table_as(text, point())), want);
    }
}

#[test]
fn a_row_of_data_that_starts_as_a_comment_is_noted() {
    let fitted = table_as("colour,x,y\nred,1,2\n#ff0000,3,4\n", point()).unwrap();
    assert_contains(&fitted.note.unwrap(), "row 3 looks like data");
}

#[test]
fn rows_are_cut_into_vectors() {
    let fitted = table_as("1,2,3,4\n5,6,7,8\n", elem("int2")).unwrap();
    assert_eq!(fitted.layout.shape, [2, 2]);
    assert_eq!(doubles(&fitted), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]);
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    for name in [
        "=1+1", "+1", "-2", "@x", "\tx", "1e5", "007", "1-2", "TRUE", "inf",
    ] {
        assert_eq!(text_cell(name), format!("'{name}"));
    }
    for name in ["blur", "pos.x", "11th Gen Core", ""] {
        assert_eq!(text_cell(name), name);
    }
}
