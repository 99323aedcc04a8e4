#![no_main]

use partita_core::formats::Format;

libfuzzer_sys::fuzz_target!(|data: &[u8]| partita_fuzz::check(Format::Metis, false, data));
