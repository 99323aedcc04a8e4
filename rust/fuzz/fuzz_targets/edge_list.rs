#![no_main]

use partita_core::formats::Format;

libfuzzer_sys::fuzz_target!(|input: &[u8]| partita_fuzz::check_parser(Format::EdgeList, false, input));
