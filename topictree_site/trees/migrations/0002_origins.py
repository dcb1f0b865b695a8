import django.db.models.deletion
from django.db import migrations, models

# An adoption that can still be undone knows where its documents came from.
TRANSFERS = """
    INSERT INTO trees_transfer (collection_id, document_id, former_folder, lineage, readership)
    SELECT d.collection_id, d.id, a.old_folder, '/', d.readership_id
    FROM trees_adopteddocument a JOIN library_document d ON d.id = a.document_id"""
SOURCE_FOLDERS = """
    INSERT INTO trees_sourcefolder (document_id, path)
    SELECT d.id, f.source_path FROM trees_adopteddocument a
    JOIN library_document d ON d.id = a.document_id JOIN library_folder f ON f.id = a.old_folder
    WHERE NOT a.was_moved_by_hand"""


class Migration(migrations.Migration):

    dependencies = [
        ('library', '0002_search_index'),
        ('trees', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='SourceFolder',
            fields=[
                ('document', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='source_folder', serialize=False, to='library.document')),
                ('path', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='TopicFolder',
            fields=[
                ('folder', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='from_topic', serialize=False, to='library.folder')),
                ('phrases', models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name='Transfer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('former_folder', models.BigIntegerField(db_index=True, null=True)),
                ('lineage', models.TextField()),
                ('readership', models.BigIntegerField()),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='library.collection')),
                ('document', models.ForeignKey(db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='transfers', to='library.document')),
            ],
        ),
        migrations.RunSQL([TRANSFERS, SOURCE_FOLDERS], migrations.RunSQL.noop),
    ]
