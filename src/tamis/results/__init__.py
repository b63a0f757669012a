"""From hits to answers: tables, filters, overlap resolution and summaries by sequence."""
