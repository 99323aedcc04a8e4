#![no_main]

use partita_core::formats::Format;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // A valid header with 5 to 10 digits can declare millions of isolated vertices, which slows fuzzing.
    let is_large =
        |digits: &[u8]| (5..=10).contains(&digits.iter().skip_while(|&&digit| digit == b'0').count());
    if !input.split(|byte| !byte.is_ascii_digit()).any(is_large) {
        partita_fuzz::check_parser(Format::Pace, false, input);
    }
});
