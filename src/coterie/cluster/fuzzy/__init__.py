"""FCM, CA, AFCC, SCAPC and M-SCAPC: one loop, five recipes. See docs/fuzzy.md."""
