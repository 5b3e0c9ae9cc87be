"""Which reasons for a rejection are no fault of the export."""

# What a sound export holds but cxreport has no use for. Any other reason is a fault.
SET_ASIDE = frozenset(
    {
        "duplicate_image",
        "duplicate_report",
        "duplicate_study",
        "for_processing",
        "multi_frame",
        "not_a_chest_radiograph",
        "not_an_image",
        "not_exported",
        "not_in_split_file",
        "stray_file",
    }
)
