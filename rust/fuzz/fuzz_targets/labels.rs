#![no_main]

use partita_core::formats::{VertexNames, parse_fixed_labels, parse_labels, write_labels};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let string_names = VertexNames::Text(["007", "a b", "é"].into_iter().collect());
    for names in [VertexNames::None, VertexNames::Integers(vec![-1, 2, 30]), string_names] {
        assert!(parse_fixed_labels(input, 3, &names).ok().is_none_or(|fixed| fixed.len() == 3));
        if let Ok(labels) = parse_labels(input, 3, &names) {
            assert_eq!(parse_labels(&write_labels(&labels, &names), 3, &names).unwrap(), labels);
        }
    }
});
