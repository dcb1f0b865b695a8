import pytest
from django.core.management import CommandError, call_command

from topictree_site.library.originals import storage_name


def test_it_names_the_documents_and_a_backup_mends_them(drive, settings, tmp_path, capsys):
    def path_of(holder):
        return settings.MEDIA_ROOT / storage_name(holder.original)

    drive(sound="Nothing wrong.", offer="The first offer.")
    offer, minutes = drive(offer="The second and last offer."), drive(minutes="We met.")
    call_command("backup", tmp_path / "site.tar")
    late = drive(late="After the backup.")
    call_command("verify")
    assert "All originals are sound: 5" in capsys.readouterr().out

    path_of(minutes).write_text("We wet.")
    path_of(offer.versions.get()).unlink()
    path_of(late).unlink()
    with pytest.raises(CommandError, match="without a sound original: 3"):
        call_command("verify")
    lines = sorted(line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert [line[:5] for line in lines] == [
        ["damaged", "Handbook", str(minutes.pk), minutes.title, "minutes.txt"],
        ["missing", "Handbook", str(offer.pk), offer.title, "offer.txt"],
        ["missing", "Handbook", str(late.pk), late.title, "late.txt"],
    ]
    assert lines[1][5].startswith("version replaced on")

    with pytest.raises(CommandError, match="no sound copy: 1"):
        call_command("restore", tmp_path / "site.tar", "--originals")
    assert (path_of(minutes).read_text(), path_of(offer.versions.get()).read_text()) == ("We met.", "The first offer.")
